import { visible } from "../base/visible.js";
import type { Request } from "../model/request.js";
import { isLong } from "./long-code.js";

/** Whether a request must be read and decided by itself, in a chat and in the console alike. */
export function needsOwnCard(request: Request): boolean {
  const { offer, poll } = request;
  // What an ask rule or the guard has stopped offers no grant.
  const offersGrant = offer.always.length > 0 || offer.exact.length > 0 || offer.trust;
  return alwaysNeedsOwnCard(request) || poll !== undefined || !offersGrant;
}

/** The same, for the causes that no change of the policy takes away. */
export function alwaysNeedsOwnCard(request: Request): boolean {
  // A request with no impact is too old to have been rated.
  const { impact = "destroy", command } = request;
  const isCommand = request.action === undefined && request.display === undefined;
  const isGrave = impact === "destroy" || request.unsandboxed === true || request.unconfined !== undefined;
  return isGrave || !isCommand || request.push !== undefined || isLong(visible(command));
}
