// Cards per 100 commands: replays a log against an empty policy, in one directory and with every program on PATH,
// pressing "always" whenever it is offered. Usage: cards LOG [--list]

import { evaluate, type Judgement } from "../src/judge/evaluate.js";
import { phraseText } from "../src/model/phrase.js";
import type { Rule } from "../src/model/rule.js";
import { Policy } from "../src/policy/policy.js";
import { readLog, scratch } from "./log.js";

const [file, list] = process.argv.slice(2);
if (!file) {
  console.error("Usage: cards LOG [--list]\nLOG has one command a line, or is a .jsonl file of {command}.");
  process.exit(64);
}

const { context, subject, install } = scratch();
const allowlist: Rule[] = [];
let policy = new Policy({});

function judge(command: string): Judgement {
  const judgement = evaluate(policy, subject(command), context);
  const lost = judgement.evidence.effects.flatMap(({ effect }) =>
    effect.kind === "run" && !effect.onPath && !effect.path && /^\w[\w.+-]{0,60}$/.test(effect.name) ? effect.name : [],
  );
  for (const name of lost) install(name);
  return lost.length > 0 ? evaluate(policy, subject(command), context) : judgement;
}

function cause({ why, offer: { always }, evidence }: Judgement): string {
  const opaque = evidence.effects.some(({ effect }) => effect.kind === "opaque");
  if (opaque || always.length === 0) return why.map((part) => (part.literal ? "…" : part.text)).join("");
  if (always.some((rule) => rule.command)) return "a command that can only be granted exactly";
  if (always.some((rule) => rule.script || rule.pattern?.startsWith(subject("").cwd)))
    return "the first run of a script";
  if (always.some((rule) => rule.exact)) return "new arguments, where a grant keeps them all";
  return always.some((rule) => rule.pattern) ? "a new program or subcommand" : "a write to a new place";
}

const commands = readLog(file);
const causes = new Map<string, number>();
let [cards, denied, askedAgain] = [0, 0, 0];
for (const command of commands) {
  const judgement = judge(command);
  if (judgement.verdict === "deny") denied++;
  if (judgement.verdict !== "ask") continue;
  cards++;
  causes.set(cause(judgement), (causes.get(cause(judgement)) ?? 0) + 1);
  if (list) console.log(`${phraseText(judgement.why)}\t${JSON.stringify(command.slice(0, 200))}`);
  if (judgement.offer.always.length === 0) continue;
  allowlist.push(...judgement.offer.always.map((rule) => ({ ...rule, request: "bench" })));
  policy = new Policy({ agents: { main: { allowlist } } });
  if (judge(command).verdict !== "allow") askedAgain++;
}

const per100 = (count: number) => ((100 * count) / commands.length).toFixed(2).padStart(6);
console.log(`${per100(cards)} cards per 100 commands (${cards} of ${commands.length}; ${allowlist.length} grants)`);
for (const [what, count] of [...causes].sort((a, b) => b[1] - a[1]))
  console.log(`${per100(count)}   ${what} (${count})`);
console.log(`${denied} denied; ${askedAgain} asked again after "always"`);
