import { codeOf, messageOf, SaysoError } from "../../../src/base/error.js";
import { visibleLine } from "../../../src/base/visible.js";

const PATIENCE_MS = 20_000;

export const secret = /^#(\w*)/.exec(location.hash)?.[1] ?? "";

export function send(method: string, path: string, signal: AbortSignal, body?: object): Promise<Response> {
  return fetch(path, { method, signal, headers: { authorization: `Bearer ${secret}` }, body: JSON.stringify(body) });
}

/** Throws the daemon's error, or `no_daemon` if no answer came. */
export async function call<Result>(method: string, path: string, body?: object, stop?: AbortSignal): Promise<Result> {
  const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(stop ? [stop] : [])]);
  const answer: { error?: { code: string; message: string } } = await send(method, path, signal, body)
    .then((response) => response.json())
    .catch(() => ({ error: { code: "no_daemon", message: "the daemon did not answer" } }));
  if (answer.error) throw new SaysoError(answer.error.code, answer.error.message);
  return answer as Result;
}

/** The daemon may have done what was asked all the same. */
export const isReplyLost = (error: unknown): boolean => codeOf(error) === "no_daemon";

const failureText = (error: unknown): string => `That did not work: ${visibleLine(messageOf(error))}`;

/** The same for a call that changes something, which has not failed just because its reply was lost. */
export function changeFailureText(error: unknown): string {
  if (!isReplyLost(error)) return failureText(error);
  return "Not confirmed: the daemon did not answer. If it got this, the page will show it. It is safe to try again.";
}

/** A view tries again by itself after each look that the daemon answers. */
export const loadFailureText = (what: string, error: unknown): string =>
  `${what} could not be loaded: ${visibleLine(messageOf(error))}`;
