// What a model reads about a connection that did not go through.

import { type Endpoint, endpointText } from "../../base/endpoint.js";
import { messageOf } from "../../base/error.js";
import { quoteWords } from "../../base/quote.js";
import { hostRuleFor } from "../../policy/host-rules.js";
import type { Answer } from "../../protocol/posts.js";

const NO_DETOUR = "Do not retry it or work around it.";

const about = (endpoint: Endpoint): string => `The connection to ${endpointText(endpoint)}`;

export function refusedBecause(endpoint: Endpoint, cause: string): string {
  return `${about(endpoint)} was refused: ${cause.replace(/[.!\s]+$/, "")}.`;
}

export function stillWaiting(endpoint: Endpoint, id: string | undefined): string {
  const state = `${about(endpoint)} was not made: request ${id} is waiting for a person's decision.`;
  return `${state} Repeat the same command to wait for it. Do not work around it.`;
}

export function stillPaused(endpoint: Endpoint): string {
  const state = `${about(endpoint)} was not made: a person has paused this session.`;
  return `${state} Repeat the same command to wait until it is continued. Do not work around it.`;
}

export function notAsked(endpoint: Endpoint, error: unknown): string {
  return `${refusedBecause(endpoint, `sayso could not ask about it (${messageOf(error)})`)} Tell the user.`;
}

export function notAllowed(endpoint: Endpoint, { status, id, reason }: Answer): string {
  if (status === "expired") {
    return `${refusedBecause(endpoint, `nobody answered request ${id} in time`)} Go on without it, or tell the user.`;
  }
  if (id) return `${refusedBecause(endpoint, `request ${id} was denied${reason ? ` (${reason})` : ""}`)} ${NO_DETOUR}`;
  const remedy = quoteWords(["sayso", "rules", "add", "--host", hostRuleFor(endpoint)]);
  const refusal = refusedBecause(endpoint, reason ?? "the policy denies it");
  return `${refusal} ${NO_DETOUR} Unless a rule or a setting forbids it, the user can allow it with: ${remedy}`;
}
