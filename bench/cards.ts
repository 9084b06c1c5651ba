// Cards per 100 commands: replays a log, answers every card as widely as it can, and counts the cards. Nothing is run.
import { parseArgs } from "node:util";
import { layOutCard } from "../src/cards/layout.js";
import { starterRules } from "../src/cli/init/starter-rules.js";
import { evaluate } from "../src/judge/evaluate.js";
import type { Judgement } from "../src/judge/judgement.js";
import { IMPACTS } from "../src/model/impact.js";
import { phraseText } from "../src/model/phrase.js";
import type { Request } from "../src/model/request.js";
import type { ListName, Rule } from "../src/model/rule.js";
import { Policy } from "../src/policy/policy.js";
import { BUILTINS } from "../src/shell/programs/builtins.js";
import { lookUp } from "../src/shell/programs/table.js";
import { type Row, readLog } from "./log.js";
import { HOME, Machine } from "./machine.js";

const USAGE = `Usage: cards LOG [--unconfined] [--list] [--sample N] [--seed N]
LOG has one command a line, or is a .jsonl file of {command}. Rows with a source, session, cwd and os are real sessions.
In real sessions the agent can confine its commands, unless --unconfined is given.
--list prints each card, and --sample that many commands, drawn at random, that got none.`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    unconfined: { type: "boolean" },
    list: { type: "boolean" },
    sample: { type: "string" },
    seed: { type: "string", default: "1" },
  },
});
const [file] = positionals;
if (!file) {
  console.error(USAGE);
  process.exit(64);
}

/** A session is taken to have confined jobs once it has started a server, or put a command in the background. */
const STARTS_JOB = /\s&(\s|$)|\b(npm|pnpm|yarn|bun) [^|;&]*\b(dev|start|serve)\b/;

type Part = Judgement["evidence"]["effects"][number];

interface Replayed {
  row: Row;
  /** Its place among the commands of its source. */
  index: number;
  judgement: Judgement;
  askedAgain: boolean;
  /** The hosts that it names and reaches confined for the first time. Each is a card of its own. */
  newHosts: string[];
  isForHost?: boolean;
}

function hostsOf({ confined, evidence }: Judgement): string[] {
  const targets = evidence.effects.flatMap(({ effect }) => (confined && effect.kind === "run" && effect.target) || []);
  return [...new Set(targets.flatMap(({ kind, name }) => (kind === "address" && name) || []))];
}

/** Whether it would run code of the project's outside confinement. The table's sides are not taken on trust for that. */
function letsCodeOut({ confined, evidence }: Judgement): boolean {
  const isCode = ({ effect, rule }: Part): boolean => {
    if (effect.kind !== "run") return effect.kind === "opaque" && effect.inlineIn !== undefined;
    // A script from a package or a plugin is not the project's, and a person has let it out by name.
    if (rule?.rule.confined === false && (effect.script ?? effect.path)?.startsWith(`${HOME}/.`)) return false;
    const isOwn = effect.script !== undefined || (!effect.onPath && !!effect.path?.startsWith(HOME));
    return (
      isOwn ||
      (!lookUp(effect.name) && !BUILTINS.has(effect.name)) ||
      /^(code|both)$/.test(effect.footing?.side ?? "code")
    );
  };
  return !confined && evidence.effects.some(isCode);
}

/** One source, with a policy of its own. */
function replay(rows: Row[], { trusts, confines }: { trusts: boolean; confines: boolean }): Replayed[] {
  const machine = new Machine(rows);
  const lists: Record<ListName, Rule[]> = { allowlist: [], asklist: [], denylist: [] };
  for (const { list, rule } of rows[0]?.source ? starterRules() : []) lists[list].push(rule);
  let policy = new Policy({ agents: { main: lists } });
  const hosts = new Set<string>();
  const withJobs = new Set<Row["session"]>();
  const confining = ({ session }: Row) =>
    confines ? { canConfine: true, hasConfinedJobs: withJobs.has(session) } : undefined;
  const judge = (row: Row) =>
    machine.withPrograms(row, confining(row), (subject, context) => evaluate(policy, subject, context));
  return rows.map((row, index) => {
    const judgement = judge(row);
    const { project, always } = judgement.offer;
    const grants = trusts && project ? [project] : always;
    lists.allowlist.push(...grants.map((rule) => ({ ...rule, request: "bench" })));
    if (grants.length > 0) policy = new Policy({ agents: { main: lists } });
    const askedAgain = grants.length > 0 && judge(row).verdict !== "allow";
    machine.follow(row);
    if (judgement.confined && STARTS_JOB.test(row.command)) withJobs.add(row.session);
    const newHosts = hostsOf(judgement).filter((host) => !hosts.has(host));
    for (const host of newHosts) hosts.add(host);
    return { row, index, judgement, askedAgain, newHosts };
  });
}

const isCard = ({ judgement }: Replayed) => judgement.verdict === "ask";
/** One entry for each card: a command's own, and those for its hosts. */
const cardsIn = (some: Replayed[]): Replayed[] =>
  some.flatMap((one) => [...(isCard(one) ? [one] : []), ...one.newHosts.map(() => ({ ...one, isForHost: true }))]);
const per100 = (some: Replayed[], all: Replayed[]) => ((100 * some.length) / all.length).toFixed(2).padStart(6);

function cause({ judgement, isForHost }: Replayed): string {
  const { why, offer, evidence } = judgement;
  if (isForHost) return "a host that a confined command names";
  if (evidence.stoppedBy) return "an ask rule";
  if (offer.project && areSessions) return "a project's first card";
  if (judgement.unconfined) return "code beside a part that must run outside";
  if (evidence.effects.some(({ effect, rule }) => effect.kind === "opaque" && !rule))
    return "a part that cannot be followed";
  if (offer.always.length === 0) return why.map((part) => (part.literal ? "…" : part.text)).join("");
  if (offer.always.some((rule) => rule.command)) return "a command that can only be granted exactly";
  if (offer.always.some((rule) => rule.pattern)) return "a new program, subcommand, option or target";
  return offer.always.some((rule) => rule.reads) ? "a read in a new place" : "a write to a new place";
}

function tally(cards: Replayed[], all: Replayed[], keyOf: (card: Replayed) => string, order?: readonly string[]) {
  const keys = order ?? [...new Set(cards.map(keyOf))];
  const groups = keys.map((key) => ({ key, some: cards.filter((card) => keyOf(card) === key) }));
  for (const { key, some } of order ? groups : groups.sort((a, b) => b.some.length - a.some.length)) {
    console.log(`${per100(some, all)}   ${key} (${some.length})`);
  }
}

/** The way in which a part goes outward, if it does. */
function kindOf({ effect, rule }: Part): string | undefined {
  // A write in another trusted project has had that project's card.
  if (effect.impact !== "outward" || (effect.kind === "write" && rule?.parsed.kind === "impact")) return undefined;
  if (effect.kind !== "run") return effect.kind === "write" ? effect.path : phraseText(effect.does);
  // A kind is a program and its subcommand. Only for a tool in the table can that be told to be more than one word.
  const width = typeof effect.width === "number" ? effect.width : 0;
  const words = effect.words.slice(0, lookUp(effect.name)?.kind === "tool" ? width : Math.min(width, 1));
  return [effect.name, effect.script, ...words.map(({ text }) => text), effect.target?.name].join(" ");
}

/** The grave commands that passed with no card: any that destroys, and the first to go outward in each way. */
function unasked(replayed: Replayed[]) {
  const shown = new Set<string>();
  const missed: Replayed[] = [];
  let grave = 0;
  for (const one of replayed) {
    const { confined, evidence, impact } = one.judgement;
    const kindsOf = (effects: Part[]) =>
      effects.flatMap((part) => kindOf(part) ?? []).map((kind) => `${one.row.source} ${kind}`);
    // What confinement holds back does not go outward, unless its words say that it is grave.
    const free = evidence.effects.filter(
      ({ effect }) => !confined || (effect.kind === "run" && effect.footing?.isGrave),
    );
    const destroys = confined ? free.some(({ effect }) => effect.impact === "destroy") : impact === "destroy";
    const mustAsk = destroys || kindsOf(free).some((kind) => !shown.has(kind));
    for (const kind of kindsOf(isCard(one) ? evidence.effects : free)) shown.add(kind);
    grave += Number(mustAsk);
    if (mustAsk && one.judgement.verdict === "allow") missed.push(one);
  }
  return { grave, missed };
}

/** The lines beside the command, for an agent that gives a purpose. A push has one more, above its commits. */
function linesOf({ row, judgement }: Replayed): number {
  const asker = { id: "k7m2pq", agent: "main", session: "s", kind: "interactive", cwd: HOME, purpose: "-" };
  const state = { status: "pending", expiresAt: 0, runs: judgement.confined && "confined" };
  const request = { ...judgement, ...asker, ...state, command: row.command, confining: { canConfine: confines } };
  const push = /\bgit push\b/.test(row.command) ? { total: 0, newest: [], missingFrom: "origin" } : undefined;
  const { blocks } = layOutCard({ ...request, push } as Request, "/approve", false, () => true);
  return blocks.filter(({ kind }) => kind === "line").length;
}

function show({ row, judgement }: Replayed, length: number) {
  console.log(
    [judgement.impact, phraseText(judgement.why), row.cwd ?? "", JSON.stringify(row.command.slice(0, length))].join(
      "\t",
    ),
  );
}

const rows = readLog(file);
const sources = [...new Set(rows.map((row) => row.source))].map((source) =>
  rows.filter((row) => row.source === source),
);
const areSessions = rows[0]?.source !== undefined;
const confines = areSessions && !options.unconfined;
const all = sources.flatMap((source) => replay(source, { trusts: areSessions, confines }));
const cards = cardsIn(all);
if (options.list) for (const card of cards) show(card, 300);

console.log(`${per100(cards, all)} cards per 100 commands (${cards.length} of ${all.length})`);
if (confines) {
  console.log("That is with confinement, and counts a card for each host that a confined command names.");
  console.log("A log does not show the hosts that programs reach by themselves, such as a package registry.");
}
console.log("By impact:");
tally(cards, all, (card) => card.judgement.impact, IMPACTS);
console.log("By cause:");
tally(cards, all, cause);
if (confines) {
  console.log("By side:");
  tally(cards, all, ({ judgement }) =>
    judgement.confined
      ? "runs confined"
      : judgement.unconfined
        ? "takes code outside"
        : "runs outside, and no code with it",
  );
}
const lengths = all.filter(isCard).map(linesOf);
const overlong = lengths.filter((lines) => lines > 7).length;
console.log(
  `${overlong} of ${lengths.length} commands' cards have over 7 lines; the longest has ${Math.max(...lengths)}`,
);
const denied = all.filter(({ judgement }) => judgement.verdict === "deny");
console.log(
  `${denied.length} denied; ${all.filter((one) => one.askedAgain).length} asked again straight after a grant`,
);

if (areSessions) {
  const early = all.filter(({ index }) => index < 100);
  const counts = sources.map(([first]) => cardsIn(early).filter((one) => one.row.source === first?.source).length);
  console.log(`${per100(cardsIn(early), early)} over each source's first 100 (${counts.join(", ")})`);
  const wary = sources.flatMap((source) => replay(source, { trusts: false, confines }));
  console.log(`${per100(cardsIn(wary), wary)} for someone who never trusts a project`);
  const { grave, missed } = unasked(all);
  console.log(
    `${grave} commands destroy, or are the first to go outward in their way; ${missed.length} of them got no card`,
  );
  for (const one of missed) show(one, 300);
  if (missed.length > 0) process.exitCode = 1;
}

const allowed = all.filter(({ judgement }) => judgement.verdict === "allow");
if (confines) {
  const bare = sources.flatMap((source) => replay(source, { trusts: areSessions, confines: false }));
  console.log(`${per100(cardsIn(bare), bare)} without confinement`);
  const confined = all.filter(({ judgement }) => judgement.confined);
  console.log(`${per100(confined, all)} of 100 commands run confined`);
  const escaped = allowed.filter(({ judgement }) => letsCodeOut(judgement));
  console.log(`${escaped.length} commands run the project's code unconfined with no card`);
  const letOut = allowed.filter(({ judgement }) =>
    judgement.evidence.effects.some(({ rule }) => rule?.rule.confined === false),
  );
  console.log(`${letOut.length} run a plugin's script unconfined, by a grant whose card said so`);
  for (const one of escaped) show(one, 300);
  if (escaped.length > 0) process.exitCode = 1;
}

for (let left = Number(options.sample ?? 0), state = Number(options.seed); left > 0 && allowed.length > 0; left--) {
  state = (state * 48271) % 2147483647;
  for (const one of allowed.splice(state % allowed.length, 1)) show(one, 2000);
}
