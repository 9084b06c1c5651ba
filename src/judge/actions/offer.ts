// What a card for an action can grant.
import { maskText } from "../../base/secrets.js";
import type { Offer } from "../../model/assessment.js";
import type { Rule } from "../../model/rule.js";
import { isWithin } from "../../paths/disk.js";
import { escapeGlob } from "../../paths/glob.js";
import type { Projects } from "../../paths/projects.js";
import type { Access } from "../../policy/access-rules.js";
import { grantsFor } from "../../policy/grant.js";
import type { WriteEffect } from "../../shell/effect.js";

/** The grants that would cover all that is missing. A list is empty where no grant can. */
export function actionGrants(
  writes: WriteEffect[],
  accesses: Access[],
  projects: Projects,
): Pick<Offer, "always" | "edits"> {
  const { start, home } = projects;
  if (accesses.length > 0) return { always: grantsFor(accesses, "", { cwd: start, home }) ?? [] };
  return { always: grantsFor(writes, "", { cwd: start, home }) ?? [], edits: projectEdits(writes, projects) };
}

/** The whole project, and by name each of these files that a wildcard does not reach, such as a hidden one. */
function projectEdits(writes: WriteEffect[], { own, home }: Projects): Rule[] | undefined {
  if (own === undefined || maskText(own) !== own) return undefined;
  if (!writes.every(({ impact, path }) => impact === "work" && isWithin(path, own))) return undefined;
  const whole = `${escapeGlob(own)}/**`;
  const grants = grantsFor(writes, "", { cwd: own, home });
  return grants && [{ writes: whole }, ...grants.filter((rule) => rule.writes !== whole)];
}
