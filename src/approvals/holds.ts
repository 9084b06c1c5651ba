// Pause and stop. They change only in the queue, so no answer is given between a hold's record and its effect.
import { EventEmitter, once } from "node:events";
import { DAY, formatDuration } from "../base/duration.js";
import type { AuditEntry } from "../ledger/audit.js";
import type { Records } from "../ledger/ledger.js";
import { type Actor, signature } from "../model/actor.js";
import type { Assessment } from "../model/assessment.js";
import { isOneRun } from "../model/job.js";
import { nameOfMachine } from "../model/machine.js";
import type { Cause } from "../model/request.js";
import { type Hold, type SessionName, sessionKey } from "../model/session.js";
import type { Answer } from "../protocol/posts.js";
import { heldAnswer, verdictEntry } from "./answers.js";
import type { Batch } from "./batch.js";
import { dropContinuation } from "./continuation.js";
import { noteSpeech, type Speech } from "./presence.js";
import type { Requester } from "./requesters.js";
import { settle } from "./settle.js";

/** The record by which a session is found on its machine is kept for as long. */
const SILENT_STOP_KEPT_MS = 30 * DAY;

const EVERYTHING = "everything";
const keyOf = (on: SessionName | undefined): string => (on ? sessionKey(on) : EVERYTHING);

/** The holds that are in force. Every post is checked against them, so they are kept in memory too. */
export class Holds {
  private readonly inForce = new Map<string, Hold>();
  private readonly changes = new EventEmitter().setMaxListeners(0);

  load(holds: readonly Hold[]): void {
    for (const hold of holds) this.inForce.set(keyOf(hold.on), hold);
  }

  list(): Hold[] {
    return [...this.inForce.values()];
  }

  /** The session's own hold, or else the pause that covers everything. */
  on(name: Partial<SessionName>): Hold | undefined {
    if (this.inForce.size === 0) return undefined;
    return this.inForce.get(sessionKey(name)) ?? this.ofEverything;
  }

  /** The same inside a batch, where a post can come after a stop that is not yet committed. */
  during({ newHolds }: Batch, name: Partial<SessionName>): Hold | undefined {
    return newHolds.get(sessionKey(name)) ?? this.on(name) ?? newHolds.get(EVERYTHING);
  }

  /** The pause of everything counts even for a session that is also stopped. */
  isPaused(name: Partial<SessionName>): boolean {
    return this.ofEverything !== undefined || this.on(name)?.kind === "pause";
  }

  get ofEverything(): Hold | undefined {
    return this.inForce.get(EVERYTHING);
  }

  /** Resolves once the session is not paused, the time is up, or one of the signals aborts. */
  async whilePaused(name: Partial<SessionName>, ms: number, signals: AbortSignal[]): Promise<void> {
    const timeUp = new AbortController();
    const timer = setTimeout(() => timeUp.abort(), ms);
    const signal = AbortSignal.any([timeUp.signal, ...signals]);
    while (this.on(name)?.kind === "pause" && !signal.aborted) {
      await once(this.changes, "change", { signal }).catch(() => undefined);
    }
    clearTimeout(timer);
  }

  /** With no session, everything is paused. */
  async pause(batch: Batch, on: SessionName | undefined, by: Actor): Promise<void> {
    await this.impose(batch, { kind: "pause", on, by, at: batch.now });
    // A waiter would collect an approval the moment that it is given. Sent away, it posts again and meets the pause.
    batch.onCommit.push(() => batch.waiters.dismiss(({ subject }) => this.on(subject)?.kind === "pause"));
  }

  /** Resolves with the number of pending requests that it denied. */
  async stop(batch: Batch, on: SessionName, by: Actor): Promise<number> {
    await this.impose(batch, { kind: "stop", on, by, at: batch.now });
    const { requests, continuations } = batch.records;
    const decision = { name: "deny", reason: "the session was stopped" } as const;
    const cause: Cause = { kind: "approver", by, decision, grants: [] };
    const pending = await requests.pendingOf(on);
    for (const request of pending) await settle(batch, request, "denied", cause);
    // News would wake a session that has parked.
    for (const { request_id } of await continuations.dueTo(on)) await dropContinuation(batch, request_id);
    return pending.length;
  }

  /** Ends a pause or a stop, and resolves with it. With no session, it ends only the pause that covers everything. */
  async lift(batch: Batch, on: SessionName | undefined, by: Actor): Promise<Hold | undefined> {
    const hold = await this.recorded(batch, on);
    if (hold) await this.remove(batch, hold, { who: signature(by) });
    return hold;
  }

  /** A person has prompted the session, at its keyboard or by a reply. */
  async personSpoke(batch: Batch, on: SessionName, speech: Speech): Promise<void> {
    await noteSpeech(batch, on, speech);
    const hold = await this.recorded(batch, on);
    if (hold?.kind === "stop") await this.remove(batch, hold, { why: "a person prompted it again" });
  }

  /** Nobody prompts most stopped runs again, so their stops would pile up. A job's name comes back, so its stop stays. */
  async pruneStops(batch: Batch, now: number): Promise<void> {
    const since = now - SILENT_STOP_KEPT_MS;
    for (const hold of await batch.records.holds.list()) {
      const { kind, on, at } = hold;
      const isOld = kind === "stop" && on !== undefined && isOneRun(on.session) && at < since;
      if (!isOld || (await wasHeardFrom(batch.records, on, since))) continue;
      await this.remove(batch, hold, { why: `it has been silent for ${formatDuration(SILENT_STOP_KEPT_MS)}` });
    }
  }

  /** The ledger also knows what earlier jobs of this batch have done. */
  private async recorded({ records }: Batch, on: SessionName | undefined): Promise<Hold | undefined> {
    return (await records.holds.list()).find((hold) => keyOf(hold.on) === keyOf(on));
  }

  private async impose(batch: Batch, hold: Hold): Promise<void> {
    await batch.records.holds.save(hold);
    batch.newHolds.set(keyOf(hold.on), hold);
    await batch.records.cards.touchOpenReceipts();
    audit(batch, hold, { outcome: hold.kind === "pause" ? "paused" : "stopped", who: signature(hold.by) });
    batch.onCommit.push(() => {
      this.inForce.set(keyOf(hold.on), hold);
      this.changes.emit("change");
    });
  }

  private async remove(batch: Batch, hold: Hold, cause: Pick<AuditEntry, "who" | "why">): Promise<void> {
    await batch.records.holds.remove(hold.on);
    batch.newHolds.delete(keyOf(hold.on));
    await batch.records.cards.touchOpenReceipts();
    audit(batch, hold, { outcome: "continued", ...cause });
    batch.onCommit.push(() => {
      this.inForce.delete(keyOf(hold.on));
      this.changes.emit("change");
    });
  }
}

/** A stopped session's reports are in its record, and its refused posts in the audit trail. */
async function wasHeardFrom(records: Records, name: SessionName, since: number): Promise<boolean> {
  const record = await records.sessions.get(name);
  if (record && record.since >= since) return true;
  const entries = await records.audit.page({ ...name, machine: nameOfMachine(name.machine), since }, "desc", 1);
  return entries.length > 0;
}

/** The answer to a post that has met a hold. A pause decides nothing, so only a stop leaves an entry. */
export function refuseHeld(batch: Batch, hold: Hold, requester: Requester, assessment: Assessment): Answer {
  if (hold.kind === "stop") {
    const refusal = { outcome: "denied", who: signature(hold.by), why: "the session was stopped" } as const;
    batch.entries.push({ ...verdictEntry(requester, assessment, batch.now), ...refusal });
  }
  return heldAnswer(hold);
}

function audit(batch: Batch, { on }: Hold, entry: Pick<AuditEntry, "outcome" | "who" | "why">): void {
  const { machine, agent, session } = on ?? {};
  const why = on ? undefined : "all sessions";
  batch.entries.push({ at: batch.now, event: "hold", machine, agent, session, why, ...entry });
}
