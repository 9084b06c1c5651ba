// A long poll is a call whose answer the daemon keeps back until it has news, for at most the call's `wait` seconds.
import { SECOND } from "../base/duration.js";

/** The `wait` that sayso's own callers ask for. Proxies commonly cut a connection that has been silent for a minute. */
export const LONG_POLL_SECONDS = 45;

/** A call for errands or for a continuation is answered after this long, whatever its `wait`. */
export const LONG_POLL_MAX_SECONDS = 60;

const ANSWER_GRACE_MS = 20 * SECOND;

/** How long the daemon may say nothing to a call with this `wait`, before the caller gives up on it. */
export const allowedSilenceMs = (waitSeconds: number): number => waitSeconds * SECOND + ANSWER_GRACE_MS;
