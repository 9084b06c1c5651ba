import { readFileSync } from "node:fs";
import { localHost } from "../../src/base/local-host.js";
import { evaluate } from "../../src/judge/evaluate.js";
import { parsePolicy } from "../../src/store/store.js";

/** The sandbox's policy's verdict on each command that is a key of `commands`. */
export function verdicts(box, commands: object, agent: string) {
  const host = { ...localHost, home: box.home };
  const { policy } = parsePolicy(box.policyFile, readFileSync(box.policyFile, "utf8"));
  const context = { host, stateDir: box.stateDir, now: Date.now() };
  const judge = (command) =>
    evaluate(policy, { command, cwd: box.project, path: box.env.PATH, agent, kind: "interactive" }, context).verdict;
  return Object.fromEntries(Object.keys(commands).map((command) => [command, judge(command)]));
}
