// Which request in the ledger a post is about.
import { maskText } from "../base/secrets.js";
import { clip } from "../base/visible.js";
import { isAgentSession } from "../client/ci-session.js";
import type { Records } from "../ledger/ledger.js";
import { isOneRun } from "../model/job.js";
import type { Request } from "../model/request.js";
import type { Requester } from "./requesters.js";

const PURPOSE_MAX_CHARS = 600;
/** Far more than is kept is masked, since a cut could leave half a secret that no longer looks like one. */
const PURPOSE_MASKED_CHARS = 16_384;

/** A post's purpose as its request holds it. */
export function shownPurpose({ purpose = "" }: Requester): string | undefined {
  const shown = clip(maskText(purpose.trim().slice(0, PURPOSE_MASKED_CHARS)), PURPOSE_MAX_CHARS) || undefined;
  // A part of a long text keeps all of it in memory for as long as its audit entry waits. A copy does not.
  return purpose.length > PURPOSE_MAX_CHARS ? structuredClone(shown) : shown;
}

export function isSameRequest(request: Request, requester: Requester): boolean {
  if (request.key !== requester.key && request.key !== requester.formerKey) return false;
  // A former key says nothing of the purpose, so the one that the card showed is compared.
  return isAgentSession(request.session) || (request.purpose || undefined) === shownPurpose(requester);
}

export async function latestRequest({ requests }: Records, requester: Requester): Promise<Request | undefined> {
  const { key, formerKey, subject } = requester;
  const ofCronJob = subject.kind === "cron";
  // A card that promises confinement is not about a post that cannot confine.
  const unconfined = !subject.confining?.canConfine;
  let request = await requests.latest(key, ofCronJob, { unconfined });
  if (subject.session && isOneRun(subject.session)) {
    // A run is one requester, though two hooks may each give it another kind.
    const other = await requests.latest(key, !ofCronJob, { unconfined });
    if (other && other.createdAt > (request?.createdAt ?? 0)) request = other;
  }
  if (formerKey) request ??= await requests.latest(formerKey, ofCronJob, { withPurpose: true, unconfined });
  return request && isSameRequest(request, requester) ? request : undefined;
}
