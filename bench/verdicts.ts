// The cost of one verdict with 40 and with 10,000 rules, for each kind of rule. With a log as its argument, also
// verdicts a second over that log.
import { evaluate } from "../src/policy/evaluate.js";
import { compilePolicy, type Policy } from "../src/policy/policy.js";
import { commandHash } from "../src/policy/rule.js";
import type { Entry, ListName } from "../src/policy/schema.js";
import { readLog, scratch } from "./log.js";

const ROUNDS = 15;
const { context, cwd, subject, install } = scratch();
for (const name of ["git", "npm", "python3"]) install(name);

const COMMANDS = [
  "git status -s",
  "git push origin main",
  "grep -rn needle src | head -n 20",
  "cd site && npm test 2>&1 | tail -n 20",
  "sed -i 's/a/b/' src/main.py",
  "python3 mail.py --to someone",
  "echo $(date) > notes.txt",
];
const BASE: Entry[] = ["git status *", "grep", "npm test", "sed", { writes: `${cwd}/**` }];
const KINDS: Record<string, (n: number) => [ListName, Entry]> = {
  "distinct programs": (n) => ["allowlist", { pattern: `/opt/tools/tool-${n}` }],
  "subcommands of one program": (n) => ["allowlist", `git task-${n} *`],
  "scripts of one interpreter": (n) => ["allowlist", { pattern: "python3", script: `${cwd}/job-${n}.py` }],
  "exact commands": (n) => ["allowlist", { command: commandHash(`echo ${n}`), cwd }],
  "program globs": (n) => ["allowlist", { pattern: `/opt/tools-${n}/*` }],
  "writes globs": (n) => ["allowlist", { writes: `/srv/site-${n}/**` }],
  "grants for sessions": (n) => ["allowlist", { pattern: "git", args: ["push"], session: `session-${n}` }],
  "deny rules": (n) => ["denylist", n % 2 ? `git push task-${n}` : `tool-${n} purge`],
};

function policyOf(size: number, make: (n: number) => [ListName, Entry]) {
  const lists: Record<ListName, Entry[]> = { allowlist: [], asklist: [], denylist: [] };
  for (let n = BASE.length; n < size; n++) lists[make(n)[0]].push(make(n)[1]);
  lists.allowlist.push(...BASE);
  const start = performance.now();
  return { policy: compilePolicy({ agents: { main: lists } }, context.host), compileMs: performance.now() - start };
}

function microsecondsEach(policy: Policy, commands: string[]): number {
  const start = performance.now();
  for (const command of commands) evaluate(policy, subject(command), context);
  return ((performance.now() - start) * 1000) / commands.length;
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
const batch = Array.from({ length: 40 }, () => COMMANDS).flat();
const rows = Object.entries(KINDS).map(([kind, make]) => {
  const [small, large] = [policyOf(40, make), policyOf(10_000, make)];
  // Taken in turns, so that a change in the machine's load falls on both.
  const rounds = Array.from({ length: ROUNDS }, () =>
    [small, large].map(({ policy }) => microsecondsEach(policy, batch)),
  );
  const [few = 0, many = 0] = [0, 1].map((column) => median(rounds.map((round) => round[column] ?? 0)));
  const figures = { "µs, 40 rules": Math.round(few), "µs, 10,000 rules": Math.round(many) };
  return [kind, { ...figures, ratio: Number((many / few).toFixed(2)), "compile, ms": Math.round(large.compileMs) }];
});
console.table(Object.fromEntries(rows));

if (process.argv[2]) {
  const commands = readLog(process.argv[2]);
  const each = microsecondsEach(compilePolicy({ agents: { main: { allowlist: BASE } } }, context.host), commands);
  console.log(`${Math.round(1e6 / each)} verdicts a second over ${commands.length} commands`);
}
