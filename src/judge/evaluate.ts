import { maskText } from "../base/secrets.js";
import type { CommandSubject, Offer, Subject } from "../model/assessment.js";
import type { Impact } from "../model/impact.js";
import { type Phrase, phrase } from "../model/phrase.js";
import { whyAgentAsks } from "../model/subject.js";
import { Budget, MAX_NESTING, TooDeep, TooMuchWork } from "../paths/budget.js";
import { Disk } from "../paths/disk.js";
import { Projects } from "../paths/projects.js";
import type { Access } from "../policy/access-rules.js";
import type { AllowRules } from "../policy/allow-rules.js";
import { describeDeeds } from "../policy/describe.js";
import { relianceKey } from "../policy/grant.js";
import { namesNoPlace } from "../policy/grant-terms.js";
import { describeNarrowing, withoutPlaces } from "../policy/narrowed.js";
import type { Policy, Settings } from "../policy/policy.js";
import type { PolicyRule } from "../policy/policy-rule.js";
import type { RuleSet } from "../policy/resolutions.js";
import { commandHash } from "../policy/rule.js";
import type { Indexed, MatchContext } from "../policy/rule-index.js";
import { analyse } from "../shell/analyse.js";
import type { Analysis, Effect } from "../shell/effect.js";
import { type Analysed, analyseAction } from "./actions/analyse-action.js";
import { kindOf } from "./actions/kinds.js";
import { askAboutAction, askAboutCommand } from "./asking.js";
import { afterUnconfined, Confinement, minds, UNCONFINED } from "./confinement/confinement.js";
import { actionTerms, type CoverTerms, confines, plainTerms } from "./confinement/terms.js";
import { type Admits, Covers } from "./covers.js";
import { outlyingFiles } from "./guard.js";
import type { Context } from "./judgement.js";
import { type Conclusion, type Judgement, NO_OFFER } from "./judgement.js";
import { observedAs } from "./observing.js";
import { whyBarred } from "./own-sandbox.js";
import { quorumsOf, votingRules } from "./quorums.js";
import { firstIn, Stops } from "./stops.js";
import { changeableBy, coverOf } from "./undo.js";

const PASSED: Conclusion = { verdict: "pass", why: phrase`no deny rule, ask rule or guard stops it` };

/** One command, or one other action, before one policy. */
class Evaluation {
  private readonly disk: Disk;
  private readonly matching: MatchContext;
  private readonly sets: RuleSet[];
  private readonly cwd: string;
  private readonly reading: Analysed;
  private readonly analysis: Analysis;
  private readonly stops: Stops;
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
    this.reading = subject.action ? analyseAction(subject, this.disk, projects) : this.analyseCommand(subject);
    this.analysis = this.reading.analysis;
    this.sets = policy.ruleSets(subject, this.disk);
    const { disk, cwd, matching, sets, reading } = this;
    this.stops = new Stops({ policy, subject, context, disk, cwd, matching, sets, reading });
  }

  get impact(): Impact {
    return this.analysis.gravest;
  }

  get changesSettings(): boolean {
    return this.analysis.settings.size > 0;
  }

  aboutUndo({ verdict }: Conclusion): Pick<Conclusion, "changes" | "undo"> {
    const { subject, analysis } = this;
    const { projects, budget } = this.matching;
    if (verdict === "deny") return {};
    const changes = subject.snapshotting && changeableBy(subject, analysis, projects, this.disk);
    const needsCover = verdict === "ask" && this.impact === "destroy";
    return { changes, undo: needsCover ? coverOf(subject, analysis, projects, budget) : undefined };
  }

  /** What the guard or a deny rule stops is never advised to leave the sandbox. */
  barred({ verdict, needsCard }: Conclusion): string | undefined {
    const { sandboxBars } = this.subject;
    return sandboxBars && verdict === "ask" && !needsCard ? whyBarred(this.analysis.effects, sandboxBars) : undefined;
  }

  conclude(settings: Settings): Conclusion {
    const { subject, analysis, disk, sets } = this;
    const lists = sets.map(({ allowlist }) => allowlist);
    const covers = new Covers(lists, analysis, this.matching, (list, matching) =>
      this.findAllowedCommand(list, matching),
    );
    const decide = (terms: CoverTerms): Conclusion => this.decide(settings, terms);
    if (subject.action) return decide(actionTerms(covers));
    if (!minds(subject)) return decide(plainTerms(covers));
    const isFree = settings.security === "full";
    const ownFiles = (): string[] => outlyingFiles(this.context, disk);
    const command = { subject, analysis, disk, sets, isFree, ownFiles, decide };
    return new Confinement(command, covers).conclude(this.context.collects);
  }

  private decide({ security, ask }: Settings, terms: CoverTerms): Conclusion {
    const all = [...this.analysis.effects, ...this.reading.accesses];
    if (this.subject.screen) return this.stops.find(all.map((effect) => ({ effect }))) ?? PASSED;
    const { covers, trust: project } = terms;
    const forAll =
      (parts: (Effect | Access)[]): Admits =>
      (rule) =>
        parts.every((part) => terms.admits(rule, part));
    const exact = covers.findExact(forAll(all));
    const effects = all
      .flatMap((effect) => [effect, ...covers.readsOf(effect, forAll([effect]))])
      .concat(terms.reads ?? [])
      .map((effect) => {
        const rule = covers.find(effect, forAll([effect])) ?? exact;
        return { effect, rule: rule ?? (project && terms.lifts?.(effect) ? project : undefined) };
      });
    const evidence = { effects };
    if (security === "deny") return { verdict: "deny", why: phrase`security is ${"deny"} for this agent`, evidence };
    const stop = this.stops.find(effects, project !== undefined);
    if (stop) return stop;
    if (ask === "always") return { verdict: "ask", why: phrase`ask is ${"always"} for this agent`, evidence };
    const missing = effects.filter(({ rule }) => !rule).map(({ effect }) => effect);
    const setting = exact ? undefined : this.closedSetting(terms);
    if (missing.length === 0 && setting === undefined) {
      const usedRules = [...new Set(effects.flatMap(({ rule }) => rule?.id ?? []))];
      const why = effects.length === 0 ? phrase`it has no effects` : phrase`rules cover all that it does`;
      return { verdict: "allow", why, evidence, usedRules };
    }
    if (security === "full") return { verdict: "allow", why: phrase`security is ${"full"} for this agent`, evidence };
    if (setting !== undefined) {
      const why = phrase`a write to ${maskText(setting)} changes an agent's own settings, which no grant covers`;
      return { verdict: "ask", why, evidence };
    }
    const trust = covers.findSessionTrust(forAll(missing));
    if (trust) return { verdict: "allow", why: phrase`this session is trusted`, evidence, usedRules: [trust.id] };
    const asking = this.subject.action
      ? askAboutAction(this.subject, missing, this.matching)
      : askAboutCommand(this.subject, this.analysis, missing, this.matching);
    const needs = [...new Set([...asking.needs, ...effects.flatMap(({ rule }) => (rule ? relianceKey(rule.id) : []))])];
    const why = [...asking.why, ...this.narrowing(missing), ...onlyIfConfined(missing, terms)];
    return { ...asking, verdict: "ask", needs, why, evidence };
  }

  private analyseCommand(subject: CommandSubject): Analysed {
    const { stateDir, programs } = this.context;
    const isMinded = minds(subject);
    const analysis = analyse(subject, this.disk, {
      variables: { SAYSO_STATE_DIR: stateDir },
      programs,
      projects: this.matching.projects,
      wantsFootings: isMinded || subject.sandboxBars !== undefined,
      ownVariable: isMinded ? UNCONFINED : undefined,
    });
    return { analysis, accesses: [], guarded: subject.command };
  }

  /** One of an agent's settings that would change, in an opaque part too, and that no rule opens. */
  private closedSetting({ covers, admits }: CoverTerms): string | undefined {
    return [...this.analysis.settings].find((path) => {
      const write: Effect = { kind: "write", path, onPath: false, impact: "outward", does: [] };
      return !covers.find(write, (rule) => admits(rule, write));
    });
  }

  private findAllowedCommand({ commands }: AllowRules, matching: MatchContext): Indexed | undefined {
    if (commands.isEmpty || this.subject.action) return undefined;
    this.hash ??= commandHash(this.subject.command);
    return commands.find(
      [this.hash],
      matching,
      ({ cwd = this.cwd, source }) => cwd === this.cwd && this.isAsImplied(source),
    );
  }

  /** The same text pushes another branch once that is checked out, so a grant for it keeps what was implied. */
  private isAsImplied({ rule, isGrant }: PolicyRule): boolean {
    if (!isGrant && !rule.with) return true;
    const { implied } = this.analysis;
    return (rule.with?.length ?? 0) === implied.size && !rule.with?.some((fact) => !implied.has(fact));
  }

  /** Says so if a grant would have covered one of these, had it not picked a place. */
  private narrowing(missing: (Effect | Access)[]): Phrase {
    const matching = { ...this.matching, among: { has: namesNoPlace } };
    for (const run of missing.filter((effect) => effect.kind === "run")) {
      const grant = run.outline && firstIn(this.sets, (set) => set.allowlist.find(withoutPlaces(run), matching));
      if (grant) return phrase`; ${describeNarrowing(grant, run)}`;
    }
    return [];
  }
}

/** Says so if a rule would have covered one of these, had the command run confined. */
function onlyIfConfined(missing: (Effect | Access)[], { covers }: CoverTerms): Phrase {
  const wouldCover = missing.some((part) => covers.find(part, confines));
  return wouldCover ? phrase`; a rule for it holds only where it runs confined` : [];
}

/** A command that is too involved to check is confined like any other that cannot be read. */
function confineUnchecked(policy: Policy, subject: Subject, context: Context, settings: Settings): Partial<Conclusion> {
  if (subject.action || !subject.confining?.canConfine || subject.confining.byPerson) return {};
  if (afterUnconfined(subject.command) !== undefined) return { unconfined: [] };
  const { confined, profile } = new Evaluation(policy, { ...subject, command: '"$unknown"' }, context).conclude(
    settings,
  );
  return { confined, profile };
}

function ownProject({ cwd }: Subject, { host }: Context): string | undefined {
  const disk = new Disk(host, new Budget());
  return new Projects(disk, disk.resolve(cwd).path).own;
}

function findVerdict(policy: Policy, subject: Subject, context: Context, settings: Settings): Conclusion {
  try {
    const evaluation = new Evaluation(policy, subject, context);
    const conclusion = evaluation.conclude(settings);
    const barred = evaluation.barred(conclusion);
    const { impact, changesSettings } = evaluation;
    return { impact, changesSettings, barred, ...conclusion, ...evaluation.aboutUndo(conclusion) };
  } catch (error) {
    if (error instanceof TooDeep) {
      const limit = `${MAX_NESTING} levels of nesting`;
      return { verdict: "deny", why: [{ text: `it is past the limit of ${limit}` }], limit };
    }
    if (!(error instanceof TooMuchWork)) throw error;
    // Deny rules and the guard were not checked, so nothing but a person's "once" may let it run.
    const why = phrase`it is too involved to check against the rules`;
    const evidence = { effects: [{ effect: { kind: "opaque" as const, does: why, impact: "outward" as const } }] };
    if (settings.security === "deny") return { verdict: "deny", why, evidence };
    const quorums = quorumsOf(votingRules(policy, subject, context.now));
    const own = subject.snapshotting && ownProject(subject, context);
    const changes = own === undefined ? undefined : { projects: [own] };
    const confinement = confineUnchecked(policy, subject, context, settings);
    return { verdict: "ask", why, evidence, quorums, changes, needsCard: true, ...confinement };
  }
}

/** A question or a plan is for a person, so the policy has no say in it. */
function leaveToPerson(reply: Offer["reply"], { screen }: Subject): Judgement {
  const conclusion = screen ? PASSED : ({ verdict: "ask", why: phrase`only a person can reply to it` } as const);
  const nothing = { does: [], evidence: { effects: [] }, usedRules: [], needs: [], autonomous: false };
  return { ...conclusion, ...nothing, impact: "look", offer: { ...NO_OFFER, reply } };
}

/** The policy's verdict on a command or another action, with its evidence. It throws if the disk cannot be read. */
export function evaluate(policy: Policy, subject: Subject, context: Context): Judgement {
  const reply = subject.action && kindOf(subject.action).reply;
  if (reply) return leaveToPerson(reply, subject);
  const stated = policy.settings(subject.agent);
  const ask = (subject.kind !== "interactive" && stated.autonomous?.ask) || stated.ask;
  let conclusion = findVerdict(policy, subject, context, { ...stated, ask });
  const { changes, undo } = conclusion;
  // No rule lifts the agent's own prompt. Where sayso asks nobody, a prompt inside the sandbox is left to the agent.
  const isPrompted = !subject.action && subject.prompted && (subject.unsandboxed || ask !== "off");
  if (isPrompted && conclusion.verdict === "allow") {
    conclusion = {
      verdict: "ask",
      why: whyAgentAsks(subject),
      onlyAgentAsks: true,
      evidence: conclusion.evidence,
      impact: conclusion.impact,
      confined: conclusion.confined,
      profile: conclusion.profile,
    };
  }
  const { confined, unconfined, profile } = conclusion;
  const unasked = conclusion.verdict === "ask" && ask === "off";
  const isObserving = stated.observe && conclusion.verdict === "ask" && !unasked;
  const evidence = conclusion.evidence ?? { effects: [] };
  return {
    verdict: unasked ? "deny" : conclusion.verdict,
    why: unasked ? phrase`${conclusion.why}, and ask is ${"off"}` : conclusion.why,
    impact: conclusion.impact ?? "outward",
    does: conclusion.verdict === "allow" ? [] : describeDeeds(evidence.effects.map(({ effect }) => effect)),
    evidence,
    ...(isObserving && { isObserving, observed: observedAs(subject, conclusion) }),
    quorums: conclusion.quorums,
    needsCard: conclusion.needsCard,
    onlyAgentAsks: conclusion.onlyAgentAsks,
    barred: conclusion.barred,
    usedRules: conclusion.usedRules ?? [],
    autonomous: ask !== stated.ask,
    offer: (!unasked && conclusion.offer) || NO_OFFER,
    needs: (!unasked && conclusion.needs) || [],
    limit: conclusion.limit,
    changes,
    undo,
    ...(!unasked && conclusion.verdict !== "deny" && { confined, unconfined, profile }),
  };
}
