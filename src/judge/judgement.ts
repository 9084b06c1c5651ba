import type { Host } from "../base/host.js";
import type { Assessment, Offer } from "../model/assessment.js";
import type { Impact } from "../model/impact.js";
import type { Phrase } from "../model/phrase.js";
import type { Quorum } from "../model/votes.js";
import type { Access } from "../policy/access-rules.js";
import type { PolicyRule } from "../policy/policy-rule.js";
import type { Effect } from "../shell/effect.js";
import type { TaughtProgram } from "../shell/rating/taught.js";

export interface Context {
  host: Host;
  stateDir: string;
  /** Guarded like the state directory. */
  configFile?: string;
  /** The base policy, which is guarded too. */
  baseFile?: string;
  /** The private key of the hub's certificate, which is kept from confined commands. */
  keyFile?: string;
  /** The programs that config describes. */
  programs?: ReadonlyMap<string, TaughtProgram>;
  now: number;
  /** An approval may be collected on this verdict, and needs a profile wherever the command would belong by now. */
  collects?: boolean;
}

export interface Evidence {
  /** Each effect with the allow rule that covers it. They hold the command's words unmasked: see `describeEffect`. */
  effects: { effect: Effect | Access; rule?: PolicyRule }[];
  /** The deny or ask rule that the command matches, or could match. */
  stoppedBy?: PolicyRule;
}

export interface Judgement
  extends Pick<
    Assessment,
    "confined" | "unconfined" | "profile" | "changes" | "undo" | "needsCard" | "onlyAgentAsks" | "barred" | "observed"
  > {
  verdict: Assessment["verdict"];
  /** One short line, with secrets masked. */
  why: Phrase;
  /** The gravest of its effects. */
  impact: Impact;
  /** What it does, in plain words and with secrets masked. Not worked out for what is allowed. */
  does: Phrase;
  evidence: Evidence;
  /** The votes that the ask rules want, from all that match or could. */
  quorums?: Quorum[];
  /** The ids of the rules that decided. */
  usedRules: string[];
  /** Whether an `autonomous` block changed `ask` for this request. */
  autonomous: boolean;
  offer: Offer;
  /** The `coverKey` of every grant that could help to cover this command, and the `relianceKey` of each rule that does. */
  needs: string[];
  /** It asks under a policy that only observes. Without `observed`, it gets its card all the same. */
  isObserving?: boolean;
  /** The limit that the command is past. */
  limit?: string;
}

export interface Conclusion extends Partial<Judgement> {
  verdict: Judgement["verdict"];
  why: Judgement["why"];
  /** It would change an agent's own settings, where sayso's hooks are. */
  changesSettings?: boolean;
  /** An ask rule under `*` stops it, and only the name that its machine gave would have it observed. */
  asksEveryAgent?: boolean;
}

export const NO_OFFER: Offer = { always: [], exact: [], trust: false };
