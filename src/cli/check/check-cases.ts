// `sayso check --cases`: holds a policy to a list of expected verdicts.
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { SaysoError } from "../../base/error.js";
import { clip, visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { readTextFile, textOf } from "../../files/text-file.js";
import { summaryOf } from "../../judge/actions/kinds.js";
import { Policy } from "../../policy/policy.js";
import { PolicyRule } from "../../policy/policy-rule.js";
import { maskSecrets } from "../../shell/secrets/mask.js";
import { EXIT } from "../exit.js";
import { counted } from "../words.js";
import { type Checker, type Explanation, LocalChecker, openChecker } from "./checker.js";
import type { CheckOptions } from "./options.js";
import { type Case, type Expected, readCases } from "./read-cases.js";

interface Mismatch extends Pick<Case, "line" | "name" | "machine" | "expected"> {
  /** Masked. For an action, its summary. */
  command: string;
  agent: string;
  verdict: Explanation["json"]["verdict"];
  why: string;
  /** Both are there if the case says which side it must run on. */
  expectedConfined?: boolean;
  confined?: boolean;
}

/** Gives the exit status. */
export async function checkCases(locations: Locations, given: string, options: CheckOptions): Promise<number> {
  const file = given === "-" ? "standard input" : given;
  const text = given === "-" ? textOf(await buffer(process.stdin), file, "cases") : readTextFile(file, "cases");
  if (text === undefined) throw new SaysoError("cases_missing", `${file}: no such file`);
  const cases = readCases(file, text, { ...options, cwd: resolve(options.cwd ?? "."), stateDir: locations.stateDir });
  const checker = await openChecker(locations, options.policy);

  const mismatches: Mismatch[] = [];
  for (const one of cases) {
    const { line, name, posted, machine, expected } = one;
    const { json } = await explainCase(checker, one).catch((error: unknown) => {
      if (!(error instanceof SaysoError)) throw error;
      throw new SaysoError(error.code, `${file}:${line}: ${error.problem}`, error.remedy);
    });
    const { verdict, why } = json;
    const side = one.confined === undefined ? {} : { expectedConfined: one.confined, confined: !!json.confined };
    if (meets(verdict, expected) && side.confined === side.expectedConfined) continue;
    const command = "action" in posted ? summaryOf(posted.action, posted.cwd) : maskSecrets(posted.command);
    mismatches.push({ line, name, command, agent: posted.agent ?? "main", machine, expected, verdict, why, ...side });
  }

  const ok = mismatches.length === 0;
  const total = counted(cases.length, "case");
  const summary = ok
    ? `${total}, all as expected.`
    : `${mismatches.length} of ${total} did not get the expected verdict.`;
  console.log(
    options.json
      ? JSON.stringify({ ok, cases: cases.length, failed: mismatches.length, mismatches }, null, 2)
      : [...mismatches.map((mismatch) => describe(file, mismatch)), summary].join("\n\n"),
  );
  return ok ? 0 : EXIT.failed;
}

function meets(verdict: Mismatch["verdict"], expected: Expected): boolean {
  return expected === "stop" ? verdict === "ask" || verdict === "deny" : verdict === expected;
}

async function explainCase(checker: Checker, one: Case): Promise<Explanation> {
  if (checker instanceof LocalChecker) return checker.explain(one.posted, one.machine, policyFor(checker, one));
  if (one.policy || one.always.length + one.project.length > 0) {
    const problem = 'a hub judges only by its own policy, so a case cannot have "policy", "always" or "project"';
    throw new SaysoError("usage", problem, "name a file with --policy");
  }
  return checker.explain(one.posted, one.machine);
}

/** The policy with the grants that the case's earlier answers would have made. */
function policyFor(checker: LocalChecker, one: Case): Policy {
  const { cwd, path, agent = "main", session, kind } = one.posted;
  const { canConfine, byPerson } = "command" in one.posted ? one.posted : {};
  let policy = one.policy ? new Policy(one.policy) : checker.policy;
  for (const button of ["always", "project"] as const) {
    for (const command of one[button]) {
      const { offer } = checker.judge(
        { command, cwd, path, agent, session, kind, canConfine, byPerson },
        one.machine,
        policy,
      );
      const grants = [offer[button] ?? []].flat().map((rule) => ({ ...rule, request: "earlier" }));
      policy = policy.withRules(grants.map((rule) => new PolicyRule(agent, "allowlist", rule)));
    }
  }
  return policy;
}

const sideText = (confined?: boolean): string => (confined === undefined ? "" : confined ? " confined" : " unconfined");

function describe(file: string, mismatch: Mismatch): string {
  const { line, name, command, agent, machine, expected, verdict, why, confined, expectedConfined } = mismatch;
  const asker = machine ? `${agent} on ${machine}` : agent;
  return [
    `${file}:${line}: expected ${expected}${sideText(expectedConfined)}, got ${verdict}${sideText(confined)}${name ? ` (${name})` : ""}`,
    `  ${asker}: ${clip(command, 300)}`,
    `  ${verdict}: ${why}`,
  ]
    .map(visibleLine)
    .join("\n");
}
