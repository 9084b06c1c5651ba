// Posts again and again until there is an answer: through a pause, the wait for a person, and restarts of the daemon.
import { hasCode } from "../base/error.js";
import { LONG_POLL_SECONDS } from "../protocol/long-poll.js";
import type { Answer, CommandRequest, UnscreenedAnswer } from "../protocol/posts.js";
import type { SnapshotOptions } from "./snapshots.js";

export interface WaitOptions {
  /** Aborting withdraws the request, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Stop waiting after this long and return the `pending` answer. Default: wait until it is settled. */
  timeoutMs?: number;
  /**
   * While a person has paused the session, stop waiting after this long instead. Default: `timeoutMs`, or no limit with
   * `park`, since nothing would wake a session that parked on a pause.
   */
  pausedTimeoutMs?: number;
  /** How long a daemon that went away in mid-wait may take to come back. Default: 5 minutes. */
  reconnectMs?: number;
  /** Called once, when the request turns out to need an approver. */
  onPending?: (answer: UnscreenedAnswer) => void;
  /** Called once, when the session turns out to be paused. */
  onPaused?: () => void;
  /** Called with each failure that is waited out. */
  onRetry?: (error: unknown) => void;
  /** When `timeoutMs` is up, park the request: the agent's configured `resume` then wakes the session. */
  park?: Pick<CommandRequest, "sessionDir" | "pid">;
  snapshot?: SnapshotOptions;
}

/** The calls that one wait makes. */
export interface WaitCalls {
  post(fields: Pick<CommandRequest, "wait" | "resume" | "sessionDir" | "pid">, signal?: AbortSignal): Promise<Answer>;
  /** Its answer is held for `wait` seconds while the session is paused. It makes no request. */
  step(wait: number, signal?: AbortSignal): Promise<Answer>;
  withdraw?(id: string): Promise<unknown>;
  isThroughHub(): boolean;
  /** The session is to be woken with the command's result. */
  awaitsResult?: boolean;
}

const RECONNECT_PAUSE_MS = 250;
const FIRST_ANSWER_RETRY_MS = 5000;
/** Long enough for a standby to take over. */
const FIRST_HUB_ANSWER_RETRY_MS = 15_000;
const NO_LIMIT = Number.POSITIVE_INFINITY;

const waitSecondsUntil = (time: number): number => Math.max(0, Math.min(LONG_POLL_SECONDS, (time - Date.now()) / 1000));

export async function askUntilDone(calls: WaitCalls, options: WaitOptions): Promise<Answer> {
  const { signal, park, reconnectMs = 300_000, timeoutMs = NO_LIMIT } = options;
  const startedAt = Date.now();
  const deadline = startedAt + timeoutMs;
  const pausedDeadline = startedAt + (options.pausedTimeoutMs ?? (park ? NO_LIMIT : timeoutMs));
  /** The request that waits for a person. A pause has none, but can come while there is one. */
  let pending: Answer | undefined;
  let isPaused = false;
  let wasPaused = false;
  let wasSentAway = false;
  let giveUpAt: number | undefined;
  for (;;) {
    try {
      signal?.throwIfAborted();
      // A held post could make a request as the pause ends, whose id this caller would not learn until it is answered.
      if (isPaused) await calls.step(waitSecondsUntil(pausedDeadline), signal);
      // The first post returns at once, so that the id is known and an abort can withdraw it.
      const wait: number = pending && !isPaused && !wasSentAway ? waitSecondsUntil(deadline) : 0;
      const postedAt = Date.now();
      const parking = park && Date.now() >= deadline ? { ...park, resume: "decision" as const } : undefined;
      const answer = await calls.post({ ...parking, wait }, pending && signal);
      if (answer.status !== "pending") {
        signal?.throwIfAborted();
        return answer;
      }
      giveUpAt = undefined;
      // A pause ends a held post early. A post that is not held then learns of it at once.
      wasSentAway = Date.now() - postedAt < (wait - 1) * 1000;
      isPaused = answer.paused === true;
      if (isPaused) {
        if (!wasPaused) options.onPaused?.();
        wasPaused = true;
        if (Date.now() >= pausedDeadline) return { ...answer, id: pending?.id };
        continue;
      }
      if (!pending) options.onPending?.({ ...answer, status: "pending" });
      pending = answer;
      if (park ? parking : Date.now() >= deadline) return answer;
    } catch (error) {
      if (signal?.aborted) {
        // Best effort: a request that cannot be withdrawn expires.
        if (pending?.id) await calls.withdraw?.(pending.id).catch(() => undefined);
        throw signal.reason;
      }
      const wasAnswered = pending !== undefined || wasPaused;
      const reached = wasAnswered || giveUpAt !== undefined;
      const isTemporary =
        hasCode(error, "connection_lost", "unavailable", "too_many") || (reached && hasCode(error, "no_daemon"));
      const firstMs = calls.isThroughHub() ? FIRST_HUB_ANSWER_RETRY_MS : FIRST_ANSWER_RETRY_MS;
      giveUpAt ??= wasAnswered ? Date.now() + reconnectMs : startedAt + Math.min(reconnectMs, firstMs);
      // Parking needs the daemon, so it is waited for past the deadline: otherwise nothing would wake the session.
      const unpausedUntil = park || calls.awaitsResult ? NO_LIMIT : deadline;
      if (!isTemporary || Date.now() >= Math.min(isPaused ? pausedDeadline : unpausedUntil, giveUpAt)) throw error;
      options.onRetry?.(error);
      await new Promise((done) => setTimeout(done, RECONNECT_PAUSE_MS));
    }
  }
}
