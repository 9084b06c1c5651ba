// Who gives `sayso check` its verdicts: this process, or the hub that this machine uses.
import { resolve } from "node:path";
import { SaysoError } from "../../base/error.js";
import { localHost } from "../../base/local-host.js";
import type { Hub } from "../../client/hub.js";
import { findHub } from "../../client/hub-address.js";
import { loadPrograms } from "../../config/parts.js";
import type { Locations } from "../../config/state.js";
import { readTextFile } from "../../files/text-file.js";
import { evaluate } from "../../judge/evaluate.js";
import { explain, explainJson } from "../../judge/explain.js";
import { toSubject } from "../../judge/judge.js";
import type { Judgement } from "../../judge/judgement.js";
import type { Assessment } from "../../model/assessment.js";
import { machineNamed } from "../../model/machine.js";
import type { Policy } from "../../policy/policy.js";
import type { ActionRequest, CommandRequest } from "../../protocol/posts.js";
import type { TaughtProgram } from "../../shell/rating/taught.js";
import { parsePolicy } from "../../store/store.js";
import { readWholePolicy } from "../storage/with-storage.js";

export type Posted = CommandRequest | ActionRequest;

export interface Explanation {
  text: string;
  json: { verdict: Assessment["verdict"]; why: string; confined?: boolean };
}

export type Checker = LocalChecker | HubChecker;

/** A policy file that is named is always judged here, and alone. */
export async function openChecker(locations: Locations, policyFile: string | undefined): Promise<Checker> {
  if (policyFile !== undefined) return new LocalChecker(locations, readNamedPolicy(resolve(policyFile)));
  const hub = findHub(locations.stateDir);
  if (!hub) return new LocalChecker(locations, (await readWholePolicy(locations)).policy);
  return new HubChecker((await import("../../client/hub.js")).connectHub(hub, locations));
}

function readNamedPolicy(file: string): Policy {
  const text = readTextFile(file, "policy");
  if (text === undefined) throw new SaysoError("policy_missing", `${file}: no such file`);
  return parsePolicy(file, text).policy;
}

/** Judges on this disk, whichever machine's rules apply. */
export class LocalChecker {
  private readonly programs: ReadonlyMap<string, TaughtProgram>;

  constructor(
    private readonly locations: Locations,
    readonly policy: Policy,
  ) {
    this.programs = new Map(Object.entries(loadPrograms(locations)));
  }

  judge(posted: Posted, machine: string | undefined, policy = this.policy): Judgement {
    const subject = { ...toSubject(posted), machine: machineNamed(machine) };
    const own = { ...this.locations, baseFile: policy.base?.file };
    return evaluate(policy, subject, { ...own, host: localHost, programs: this.programs, now: Date.now() });
  }

  async explain(posted: Posted, machine: string | undefined, policy = this.policy): Promise<Explanation> {
    const [judgement, subject] = [this.judge(posted, machine, policy), toSubject(posted)];
    return { text: explain(judgement, subject), json: explainJson(judgement, subject) as Explanation["json"] };
  }
}

class HubChecker {
  private ownName: string | undefined;

  constructor(private readonly hub: Hub) {}

  async explain(body: Posted, machine: string | undefined): Promise<Explanation> {
    if (machine !== undefined) this.ownName ??= await this.hub.machineName();
    if (machine !== undefined && machine !== this.ownName) {
      const problem = `the hub judges this token only as ${this.ownName}, and not as ${machine}`;
      throw new SaysoError("usage", problem, "check on the hub, or name a file with --policy");
    }
    return (await this.hub.callWithFacts({ method: "POST", path: "/v1/check", body })) as Explanation;
  }
}
