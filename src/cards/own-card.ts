import { visible } from "../base/visible.js";
import type { Request } from "../model/request.js";
import { isLong } from "./long-code.js";

/** Whether a request must be read and decided by itself, in a chat and in the console alike. */
export function needsOwnCard(request: Request): boolean {
  // A request with no impact is too old to have been rated.
  const { impact = "destroy", offer, command } = request;
  // What an ask rule or the guard has stopped offers no grant.
  const offersGrant = offer.always.length > 0 || offer.exact.length > 0 || offer.trust;
  const isCommand = request.action === undefined && request.display === undefined;
  const isGrave = impact === "destroy" || request.unsandboxed === true || request.poll !== undefined;
  return isGrave || !offersGrant || !isCommand || isLong(visible(command));
}
