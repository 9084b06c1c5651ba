// Cards per 100 commands: replays a log, answers every card as widely as it can, and counts the cards. Nothing is run.
import { parseArgs } from "node:util";
import { starterRules } from "../src/cli/init/starter-rules.js";
import { evaluate, type Judgement } from "../src/judge/evaluate.js";
import { IMPACTS } from "../src/model/impact.js";
import { phraseText } from "../src/model/phrase.js";
import type { ListName, Rule } from "../src/model/rule.js";
import { Policy } from "../src/policy/policy.js";
import { lookUp } from "../src/shell/programs/table.js";
import { type Row, readLog } from "./log.js";
import { Machine } from "./machine.js";

const USAGE = `Usage: cards LOG [--list] [--sample N] [--seed N]
LOG has one command a line, or is a .jsonl file of {command}. Rows with a source, session, cwd and os are real sessions.
--list prints each card, and --sample that many commands, drawn at random, that got none.`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { list: { type: "boolean" }, sample: { type: "string" }, seed: { type: "string", default: "1" } },
});
const [file] = positionals;
if (!file) {
  console.error(USAGE);
  process.exit(64);
}

interface Replayed {
  row: Row;
  /** Its place among the commands of its source. */
  index: number;
  judgement: Judgement;
  askedAgain: boolean;
}

/** One source, with a policy of its own. */
function replay(rows: Row[], trusts: boolean): Replayed[] {
  const machine = new Machine(rows);
  const lists: Record<ListName, Rule[]> = { allowlist: [], asklist: [], denylist: [] };
  for (const { list, rule } of rows[0]?.source ? starterRules() : []) lists[list].push(rule);
  let policy = new Policy({ agents: { main: lists } });
  const judge = (row: Row) => machine.withPrograms(row, (subject, context) => evaluate(policy, subject, context));
  return rows.map((row, index) => {
    const judgement = judge(row);
    const { project, always } = judgement.offer;
    const grants = trusts && project ? [project] : always;
    lists.allowlist.push(...grants.map((rule) => ({ ...rule, request: "bench" })));
    if (grants.length > 0) policy = new Policy({ agents: { main: lists } });
    const askedAgain = grants.length > 0 && judge(row).verdict !== "allow";
    machine.follow(row);
    return { row, index, judgement, askedAgain };
  });
}

const isCard = ({ judgement }: Replayed) => judgement.verdict === "ask";
const per100 = (some: Replayed[], all: Replayed[]) => ((100 * some.length) / all.length).toFixed(2).padStart(6);

function cause({ why, offer, evidence }: Judgement): string {
  if (evidence.stoppedBy) return "an ask rule";
  if (offer.project && areSessions) return "a project's first card";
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

/** The grave commands that passed with no card: any that destroys, and the first to go outward in each way. */
function unasked(replayed: Replayed[]) {
  const shown = new Set<string>();
  const missed: Replayed[] = [];
  let grave = 0;
  for (const one of replayed) {
    const kinds = one.judgement.evidence.effects.flatMap(({ effect, rule }) => {
      // A write in another trusted project has had that project's card.
      if (effect.impact !== "outward" || (effect.kind === "write" && rule?.parsed.kind === "impact")) return [];
      if (effect.kind !== "run")
        return `${one.row.source} ${effect.kind === "write" ? effect.path : phraseText(effect.does)}`;
      // A kind is a program and its subcommand. Only for a tool in the table can that be told to be more than one word.
      const width = typeof effect.width === "number" ? effect.width : 0;
      const words = effect.words.slice(0, lookUp(effect.name)?.kind === "tool" ? width : Math.min(width, 1));
      return [one.row.source, effect.name, effect.script, ...words.map(({ text }) => text), effect.target?.name].join(
        " ",
      );
    });
    const mustAsk = one.judgement.impact === "destroy" || kinds.some((kind) => !shown.has(kind));
    for (const kind of kinds) shown.add(kind);
    grave += Number(mustAsk);
    if (mustAsk && one.judgement.verdict === "allow") missed.push(one);
  }
  return { grave, missed };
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
const all = sources.flatMap((source) => replay(source, areSessions));
const cards = all.filter(isCard);
if (options.list) for (const card of cards) show(card, 300);

console.log(`${per100(cards, all)} cards per 100 commands (${cards.length} of ${all.length})`);
console.log("By impact:");
tally(cards, all, (card) => card.judgement.impact, IMPACTS);
console.log("By cause:");
tally(cards, all, (card) => cause(card.judgement));
const denied = all.filter(({ judgement }) => judgement.verdict === "deny");
console.log(
  `${denied.length} denied; ${all.filter((one) => one.askedAgain).length} asked again straight after a grant`,
);

if (areSessions) {
  const early = all.filter(({ index }) => index < 100);
  const counts = sources.map(
    ([first]) => early.filter((one) => isCard(one) && one.row.source === first?.source).length,
  );
  console.log(`${per100(early.filter(isCard), early)} over each source's first 100 (${counts.join(", ")})`);
  const wary = sources.flatMap((source) => replay(source, false));
  console.log(`${per100(wary.filter(isCard), wary)} for someone who never trusts a project`);
  const { grave, missed } = unasked(all);
  console.log(
    `${grave} commands destroy, or are the first to go outward in their way; ${missed.length} of them got no card`,
  );
  for (const one of missed) show(one, 300);
  if (missed.length > 0) process.exitCode = 1;
}

const allowed = all.filter(({ judgement }) => judgement.verdict === "allow");
for (let left = Number(options.sample ?? 0), state = Number(options.seed); left > 0 && allowed.length > 0; left--) {
  state = (state * 48271) % 2147483647;
  for (const one of allowed.splice(state % allowed.length, 1)) show(one, 2000);
}
