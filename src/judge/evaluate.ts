import { maskText } from "../base/secrets.js";
import type { Offer, Subject } from "../model/assessment.js";
import type { Impact } from "../model/impact.js";
import { type Phrase, phrase } from "../model/phrase.js";
import type { Rule } from "../model/rule.js";
import { describeDeeds, describeEffect, describeMiss, describeStop } from "../policy/describe.js";
import { coverKey, exactGrant, grantsFor, needsOf, projectGrant } from "../policy/grant.js";
import { coversByImpact } from "../policy/impact-rules.js";
import type { Policy, RuleSet, Settings } from "../policy/policy.js";
import { PolicyRule } from "../policy/policy-rule.js";
import { commandHash } from "../policy/rule.js";
import type { Indexed, MatchContext } from "../policy/rule-index.js";
import type { StopRules } from "../policy/stop-rules.js";
import { withMainTree } from "../policy/worktrees.js";
import { analyse } from "../shell/analyse.js";
import { Budget, MAX_NESTING, TooDeep, TooMuchWork } from "../shell/budget.js";
import { Disk } from "../shell/disk.js";
import type { Analysis, Effect } from "../shell/effect.js";
import type { Host } from "../shell/host.js";
import type { TaughtProgram } from "../shell/programs/taught.js";
import { Projects } from "../shell/projects.js";
import { checkGuard } from "./guard.js";

export { fingerprint } from "./fingerprint.js";

export interface Context {
  host: Host;
  stateDir: string;
  /** Guarded like the state directory. */
  configFile?: string;
  /** The programs that config describes. */
  programs?: ReadonlyMap<string, TaughtProgram>;
  now: number;
}

export interface Evidence {
  /** Each effect with the allow rule that covers it. They hold the command's words unmasked: see `describeEffect`. */
  effects: { effect: Effect; rule?: PolicyRule }[];
  /** The deny or ask rule that the command matches, or could match. */
  stoppedBy?: PolicyRule;
}

export interface Judgement {
  verdict: "allow" | "ask" | "deny";
  /** One short line, with secrets masked. */
  why: Phrase;
  /** The gravest of its effects. */
  impact: Impact;
  /** What it does, in plain words and with secrets masked. Not worked out for what is allowed. */
  does: Phrase;
  evidence: Evidence;
  /** The ids of the rules that decided. */
  usedRules: string[];
  /** Whether an `autonomous` block changed `ask` for this request. */
  autonomous: boolean;
  offer: Offer;
  /** The `coverKey` of every grant that could help to cover this command. */
  needs: string[];
  /** The limit that the command is past. */
  limit?: string;
}

type Conclusion = Pick<Judgement, "verdict" | "why"> & Partial<Judgement>;

/** One command before one policy. */
class Evaluation {
  private readonly disk: Disk;
  private readonly matching: MatchContext;
  private readonly sets: RuleSet[];
  private readonly cwd: string;
  private readonly analysis: Analysis;
  private hash?: string;

  constructor(
    policy: Policy,
    private readonly subject: Subject,
    private readonly context: Context,
  ) {
    const budget = new Budget();
    this.disk = new Disk(context.host, budget);
    this.cwd = this.disk.resolve(subject.cwd).path;
    const projects = new Projects(this.disk, this.cwd);
    this.matching = { now: context.now, budget, projects };
    const variables = { SAYSO_STATE_DIR: context.stateDir };
    this.analysis = analyse(subject, this.disk, { variables, programs: context.programs, projects });
    this.sets = policy.ruleSets(subject.agent, subject.session, this.disk);
  }

  get impact(): Impact {
    return this.analysis.gravest;
  }

  decide({ security, ask }: Settings): Conclusion {
    const exact = this.findCommand("allowlist");
    const effects = this.analysis.effects.map((effect) => {
      const own = this.first((set) => set.allowlist.find(effect, this.matching));
      return { effect, rule: own ?? exact };
    });
    const evidence = { effects };
    if (security === "deny") return { verdict: "deny", why: phrase`security is ${"deny"} for this agent`, evidence };
    const stop = this.findStop(effects);
    if (stop) return stop;
    if (ask === "always") return { verdict: "ask", why: phrase`ask is ${"always"} for this agent`, evidence };
    const missing = effects.filter(({ rule }) => !rule).map(({ effect }) => effect);
    if (missing.length === 0) {
      const usedRules = [...new Set(effects.flatMap(({ rule }) => rule?.id ?? []))];
      const why = effects.length === 0 ? phrase`it has no effects` : phrase`rules cover all that it does`;
      return { verdict: "allow", why, evidence, usedRules };
    }
    if (security === "full") return { verdict: "allow", why: phrase`security is ${"full"} for this agent`, evidence };
    const trust = this.first((set) => set.allowlist.findTrust(this.matching));
    if (trust) return { verdict: "allow", why: phrase`this session is trusted`, evidence, usedRules: [trust.id] };
    return { ...this.askAbout(missing), evidence };
  }

  private first(find: (set: RuleSet) => Indexed | undefined): PolicyRule | undefined {
    for (const set of this.sets) {
      const found = find(set);
      if (found) return found.source;
    }
    return undefined;
  }

  private findCommand(list: keyof RuleSet): PolicyRule | undefined {
    return this.first(({ [list]: { commands } }) => {
      if (commands.isEmpty) return undefined;
      this.hash ??= commandHash(this.subject.command);
      return commands.find([this.hash], this.matching, ({ cwd = this.cwd }) => cwd === this.cwd);
    });
  }

  /** What no allow rule can overcome, gravest first. */
  private findStop(effects: Evidence["effects"]): Conclusion | undefined {
    let seen: Analysis | undefined;
    const findIn = (rules: StopRules, surely: boolean): Indexed | undefined => {
      if (rules.isEmpty) return undefined;
      seen ??= withMainTree(this.analysis, this.matching.projects);
      return rules.find(seen, surely, this.matching);
    };
    const byRule = (list: "asklist" | "denylist", surely: boolean): Conclusion | undefined => {
      const exact = surely ? this.findCommand(list) : undefined;
      const rule = exact ?? this.first((set) => findIn(set[list], surely));
      if (!rule) return undefined;
      const verdict = surely && list === "denylist" ? "deny" : "ask";
      const stop = describeStop(rule.rule, list, surely);
      const unread = surely ? undefined : this.analysis.effects.find((effect) => effect.kind === "opaque");
      const why = unread ? phrase`${describeEffect(unread)}, so ${stop}` : stop;
      return { verdict, why, evidence: { effects, stoppedBy: rule }, usedRules: [rule.id] };
    };
    const denied = byRule("denylist", true);
    if (denied) return denied;
    const alarm = checkGuard(this.subject.command, this.analysis, this.context, this.disk);
    if (alarm) return { ...alarm, evidence: { effects } };
    return byRule("denylist", false) ?? byRule("asklist", true) ?? byRule("asklist", false);
  }

  private askAbout(missing: Effect[]): Conclusion {
    const { command, session } = this.subject;
    const { grantable } = this.analysis;
    const opaque = missing.find((effect) => effect.kind === "opaque");
    const plain = missing.filter((effect) => effect.kind !== "opaque");
    const why = opaque ? describeEffect(opaque) : describeMiss(plain);
    const exact = exactGrant(command, this.cwd);
    const wholes = [exact, ...(session ? [{ trust: true as const, session }] : [])].flatMap((r) => coverKey(r) ?? []);
    if (grantable === "nothing") return { verdict: "ask", why, needs: wholes };
    const needs = [...new Set([...wholes, ...(opaque ? [] : plain.flatMap(needsOf))])];
    const at = { cwd: this.cwd, home: this.matching.projects.home };
    const grants = opaque || grantable === "command" ? undefined : grantsFor(plain, command, at);
    // The exact grant holds the directory, which must be no secret either.
    const exacts = maskText(this.cwd) === this.cwd ? [exact] : [];
    const offer = { always: grants ?? exacts, exact: exacts, trust: !!session, project: this.projectCovering(missing) };
    return { verdict: "ask", why, needs, offer };
  }

  /** The rule that trusts the request's project, or the work tree that it changes to, if it would then be allowed. */
  private projectCovering(missing: Effect[]): Rule | undefined {
    const { projects } = this.matching;
    const start = missing.find((effect) => effect.kind === "run")?.directories[0];
    for (const within of [projects.own, start && projects.around(start)]) {
      if (!within || maskText(within) !== within) continue;
      const source = new PolicyRule(this.subject.agent, "allowlist", 0, projectGrant(within));
      const trusted = { kind: "impact", impact: "work", within, source } as const;
      if (missing.every((effect) => coversByImpact(trusted, effect, this.matching))) return source.rule;
    }
    return undefined;
  }
}

function findVerdict(policy: Policy, subject: Subject, context: Context, settings: Settings): Conclusion {
  try {
    const evaluation = new Evaluation(policy, subject, context);
    return { ...evaluation.decide(settings), impact: evaluation.impact };
  } catch (error) {
    if (error instanceof TooDeep) {
      const limit = `${MAX_NESTING} levels of nesting`;
      return { verdict: "deny", why: [{ text: `it is past the limit of ${limit}` }], limit };
    }
    if (!(error instanceof TooMuchWork)) throw error;
    // Deny rules and the guard were not checked, so nothing but a person's "once" may let it run.
    const why = phrase`it is too involved to check against the rules`;
    const evidence = { effects: [{ effect: { kind: "opaque" as const, does: why, impact: "outward" as const } }] };
    return { verdict: settings.security === "deny" ? "deny" : "ask", why, evidence };
  }
}

/** The policy's verdict on a command, with its evidence. It throws if the disk cannot be read. */
export function evaluate(policy: Policy, subject: Subject, context: Context): Judgement {
  const stated = policy.settings(subject.agent);
  const ask = (subject.kind !== "interactive" && stated.autonomous?.ask) || stated.ask;
  let conclusion = findVerdict(policy, subject, context, { ...stated, ask });
  const unasked = conclusion.verdict === "ask" && ask === "off";
  // Rules were written for commands in the sandbox, so none of them lifts the agent's own prompt.
  if (subject.prompted && conclusion.verdict === "allow") {
    conclusion = {
      verdict: "ask",
      why: phrase`only a person can let it leave the sandbox`,
      evidence: conclusion.evidence,
      impact: conclusion.impact,
    };
  }
  const evidence = conclusion.evidence ?? { effects: [] };
  return {
    verdict: unasked ? "deny" : conclusion.verdict,
    why: unasked ? phrase`${conclusion.why}, and ask is ${"off"}` : conclusion.why,
    impact: conclusion.impact ?? "outward",
    does: conclusion.verdict === "allow" ? [] : describeDeeds(evidence.effects.map(({ effect }) => effect)),
    evidence,
    usedRules: conclusion.usedRules ?? [],
    autonomous: ask !== stated.ask,
    offer: (!unasked && conclusion.offer) || { always: [], exact: [], trust: false },
    needs: (!unasked && conclusion.needs) || [],
    limit: conclusion.limit,
  };
}
