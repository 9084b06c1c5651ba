import { evaluate } from "../src/judge/evaluate.js";
import type { Entry, ListName } from "../src/model/rule.js";
import { Policy } from "../src/policy/policy.js";
import { commandHash } from "../src/policy/rule.js";
import { range } from "../test/support/range.js";
import { type Figure, inTurns, timeMs } from "./figure.js";
import { scratch } from "./log.js";

type MakeRule = (n: number, cwd: string) => [ListName, Entry];

const COMMANDS = [
  "git status -s",
  "git push origin main",
  "grep -rn needle src | head -n 20",
  "cd site && npm test 2>&1 | tail -n 20",
  "sed -i 's/a/b/' src/main.py",
  "python3 mail.py --to someone",
  "echo $(date) > notes.txt",
];
const KINDS: Record<string, MakeRule> = {
  "distinct programs": (n) => ["allowlist", { pattern: `/opt/tools/tool-${n}` }],
  "subcommands of one program": (n) => ["allowlist", `git task-${n} *`],
  "scripts of one interpreter": (n, cwd) => ["allowlist", { pattern: "python3", script: `${cwd}/job-${n}.py` }],
  "exact commands": (n, cwd) => ["allowlist", { command: commandHash(`echo ${n}`), cwd }],
  "program globs": (n) => ["allowlist", { pattern: `/opt/tools-${n}/*` }],
  "writes globs": (n) => ["allowlist", { writes: `/srv/site-${n}/**` }],
  "grants for sessions": (n) => ["allowlist", { pattern: "git", args: ["push"], session: `session-${n}` }],
  "deny rules": (n) => ["denylist", n % 2 ? `git push task-${n}` : `tool-${n} purge`],
};

/** The rules that the commands need come last. */
function listsOf(size: number, make: MakeRule, cwd: string) {
  const needed: Entry[] = ["git status *", "grep", "npm test", "sed", { writes: `${cwd}/**` }];
  const lists: Record<ListName, Entry[]> = { allowlist: [], asklist: [], denylist: [] };
  for (const [list, entry] of range(size - needed.length).map((n) => make(n, cwd))) lists[list].push(entry);
  lists.allowlist.push(...needed);
  return lists;
}

/** Measures every kind of rule, and reports the kind whose cost grows most. */
export async function verdicts(): Promise<Figure[]> {
  const { context, cwd, subject, install } = scratch();
  for (const name of ["git", "npm", "python3"]) install(name);
  const batch = range(40).flatMap(() => COMMANDS.map(subject));
  const microsecondsEach = (policy: Policy) => async () =>
    ((await timeMs(() => batch.map((one) => evaluate(policy, one, context)))) * 1000) / batch.length;
  const rows = [];
  for (const [kind, make] of Object.entries(KINDS)) {
    const policies = [10_000, 40].map((size) => new Policy({ agents: { main: listsOf(size, make, cwd) } }));
    const [many, few] = await inTurns(31, ...policies.map(microsecondsEach));
    rows.push({ kind, many, few });
  }
  const [{ kind, many, few }] = rows.sort((a, b) => b.many / b.few - a.many / a.few);
  const name = `one verdict with 10,000 rules, worst kind (${kind})`;
  return [{ name, unit: "µs", value: many, baseline: { name: "40 rules", value: few }, target: { atMost: 2 } }];
}
