// How a pending request's offer changes, so that no button comes to grant more than its card showed.
import type { Offer } from "./assessment.js";

/** One text for each thing that a button of the offer would grant. */
function grantsOf({ always, exact, trust, confined, project, edits = [] }: Offer): string[] {
  const lists = {
    always,
    exact,
    edits,
    project: project ? [project] : [],
    trust: trust ? [confined === undefined || { confined }] : [],
  };
  return Object.entries(lists).flatMap(([button, rules]) => rules.map((rule) => JSON.stringify([button, rule])));
}

/** An allow rule has gone, so "always" must now grant all that it did and more to cover the request. */
function fallsShort(offer: Offer, next: Offer): boolean {
  const needed = next.always.map((rule) => JSON.stringify(rule));
  return needed.length > offer.always.length && offer.always.every((rule) => needed.includes(JSON.stringify(rule)));
}

/**
 * What to offer now that an assessment offers `next`. It is `offer` itself for as long as that serves, so that buttons
 * do not change without need. The revision grows when it grants something that the cards have not shown.
 */
export function followedOffer(offer: Offer, next: Offer): Offer {
  const [before, after] = [grantsOf(offer), grantsOf(next)];
  const comesOrGoes = (before.length === 0) !== (after.length === 0);
  if (!comesOrGoes && !fallsShort(offer, next)) return offer;
  const { machine, revision = 1, suspended: shown = before } = offer;
  if (after.length === 0) return { ...next, machine, revision, suspended: shown };
  const isWider = shown.length > 0 && after.some((grant) => !shown.includes(grant));
  return { ...next, machine, revision: isWider ? revision + 1 : revision };
}

/** Whether the request's offer or its reason for asking has changed since it was made. */
export const wasRevised = ({ revision }: Offer): boolean => revision !== undefined;
