// Where a command belongs, by what its parts need: inside confinement, or outside it.
import { isGraver } from "../../model/impact.js";
import { isWithin } from "../../paths/disk.js";
import type { PolicyRule } from "../../policy/policy-rule.js";
import type { Analysis, Effect, RunEffect, WriteEffect } from "../../shell/effect.js";
import type { Covers } from "../covers.js";
import type { Ground } from "./ground.js";

/** What git would run or obey later. Confinement refuses such a write, or takes it back. */
const GIT_SETTINGS = /\/\.git(\/(?!.*\.lock$)|$)/;
const RUN_GIT = ["git", "gh", "glab"];

/**
 * What one part asks for.
 *
 * `code` runs code that nobody has read, and never leaves confinement unasked. `inside` belongs there too, but leaves with
 * a part that must. `outside` must leave. `truth` reports or reaches what confinement would hide, and so leaves unless one of
 * the first two holds it. `work` is confined if no part minds, and `none` does not care.
 */
export type Pull = "code" | "inside" | "outside" | "truth" | "work" | "none";

export const letsOut = ({ rule }: PolicyRule): boolean => rule.confined === false;

export class Placement {
  readonly isInside: boolean;
  /** Whether a part could not work inside. */
  readonly mustLeave: boolean;
  /** The places that it lists or measures, and that confinement would hide. */
  readonly hidden: string[];
  private readonly pulls = new Map<Effect, Pull>();

  /** `hasJobs`: the session has confined processes. */
  constructor(
    private readonly analysis: Analysis,
    private readonly ground: Ground,
    private readonly covers: Covers,
    private readonly hasJobs: boolean,
  ) {
    const { effects, footings, settings } = analysis;
    const isAllLetOut = !!(covers.findExact(letsOut) ?? covers.findSessionTrust(letsOut));
    for (const effect of effects) this.pulls.set(effect, this.pullOf(effect));
    this.holdHooks();
    for (const [effect, pull] of this.pulls) {
      const isHeld = pull === "code" || pull === "inside" || pull === "work";
      if (!isHeld || !(isAllLetOut || covers.find(effect, letsOut))) continue;
      // A rule that lets out a mere look or a write must not take the project's code along.
      this.pulls.set(effect, pull === "work" || effect.impact === "look" ? "truth" : "outside");
    }
    this.hidden = [...new Set(footings.flatMap(({ surveyed }) => surveyed))].filter((path) => !ground.isInSight(path));

    const all = new Set(this.pulls.values());
    this.mustLeave =
      all.has("outside") ||
      settings.size > 0 ||
      footings.some(({ side }) => side === "outside" || side === "both") ||
      this.hidden.some((path) => !ground.canOpen(path));
    const seeksTruth = all.has("truth") || this.hidden.length > 0;
    this.isInside = !this.mustLeave && (all.has("code") || all.has("inside") || (all.has("work") && !seeksTruth));
  }

  of(effect: Effect): Pull {
    return this.pulls.get(effect) ?? "none";
  }

  private pullOf(effect: Effect): Pull {
    if (effect.kind === "write") return this.canWrite(effect) ? "work" : "outside";
    if (effect.kind === "run") return this.pullOfRun(effect);
    return effect.inlineIn || this.analysis.blindRun ? "code" : "inside";
  }

  private pullOfRun({ footing, impact, reads, target, path, location }: RunEffect): Pull {
    const { ground } = this;
    if ([location, path].some((program) => program !== undefined && ground.isProjectsProgram(program))) return "code";
    if (reads.some((read) => read.path !== undefined && !ground.canOpen(read.path)) && footing?.side === "any")
      return "outside";
    switch (footing?.side) {
      case undefined:
      case "code":
      case "both":
        return "code";
      case "outside":
        return "outside";
      case "client":
        // What it sends to the session's own server, the project's code could send as well.
        return this.hasJobs && impact === "outward" && target?.kind === "loopback" ? "inside" : "truth";
      case "processes":
        if (!this.hasJobs) return "truth";
        // Outside, the number of a confined process is that of another.
        return impact === "look" ? "inside" : "code";
      case "tool":
      case "git": {
        const hasPlace = footing.directories.some((one) => ground.isScratch(one) || ground.projectAt(one));
        if (!hasPlace) return "truth";
        if (footing.side === "tool") return "code";
        return impact === "look" ? "work" : "inside";
      }
      case "any":
        if (reads.some((read) => read.path === undefined)) return "inside";
        if (impact === "look") return "none";
        return impact === "outward" ? "truth" : "work";
    }
  }

  /**
   * A commit, a checkout or a merge runs the project's hooks, and any git obeys its repository's config. That code goes
   * outside with a push that a person has allowed, but a mere look, which the starter rules allow, must not take it there.
   */
  private holdHooks(): void {
    const effects = [...this.pulls.keys()];
    if (effects.some((effect) => this.of(effect) === "outside" && isGraver(effect.impact, "look"))) return;
    const { ground } = this;
    const isLeaving = effects.some((effect) => this.of(effect) === "outside" || this.of(effect) === "truth");
    for (const effect of effects) {
      if (effect.kind !== "run" || !RUN_GIT.includes(effect.name)) continue;
      const { side, directories = [] } = effect.footing ?? {};
      const runsHooks = (one: string): boolean => side === "git" && ground.hasHooks(one, effect.words[0]?.text ?? "");
      const isSteered = (one: string): boolean => isLeaving && ground.isUnguardedRepository(one);
      if (directories.some((one) => runsHooks(one) || isSteered(one))) this.pulls.set(effect, "code");
    }
  }

  /** The projects in which it runs code. */
  private entered(): string[] {
    const directories = this.analysis.footings.flatMap(({ side, directories }) => (side === "code" ? directories : []));
    return [...new Set(directories)].flatMap((directory) => this.ground.projectAt(directory) ?? []);
  }

  private canWrite(write: WriteEffect): boolean {
    const { ground } = this;
    const { path, spread } = write;
    if (ground.isScratch(path)) return true;
    const project = ground.isFamiliar(path)
      ? ground.projectAt(path)
      : this.entered().find((one) => isWithin(path, one));
    // A directory that is yet to be made cannot be opened.
    if (project !== undefined && isWithin(path, project) && ground.kindOf(project) === "directory") {
      const isItself = path === project && spread === "tree" && write.impact === "destroy";
      return !isItself && !GIT_SETTINGS.test(path.slice(project.length));
    }
    // Only what exists can be opened, or a whole directory.
    const place = this.covers.findOpening(write);
    return place !== undefined && ground.canOpen(path) && (place.rest === "**" || ground.kindOf(path) === "file");
  }
}
