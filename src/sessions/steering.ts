// What a person can do to a session, alike from a chat, the CLI and the console.
import type { Approvals } from "../approvals/approvals.js";
import { SaysoError } from "../base/error.js";
import type { Routing } from "../config/routing.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Actor } from "../model/actor.js";
import { type Hold, handleOf, type SessionName, type SessionReply } from "../model/session.js";
import { assertWithinLimit } from "../model/words-limit.js";
import type { DiffResult } from "../protocol/sessions.js";
import type { Errands } from "./errands.js";
import type { SessionListing } from "./listing.js";
import type { NewReply, Replies } from "./replies.js";

/** Anything shorter could be an ordinary word that happens to begin a session's name. */
const PREFIX_MIN_CHARS = 6;

interface SteeringParts {
  approvals: Pick<Approvals, "holds" | "pause" | "stopSession" | "lift">;
  replies: Pick<Replies, "add" | "cancel">;
  errands: Pick<Errands, "diff" | "isListening">;
  listing: SessionListing;
  ledger: Pick<Ledger, "read">;
  routing: Routing;
}

/** The caller has checked that the person approves for the session's agent. Each change is on disk when it resolves. */
export class Steering {
  constructor(private readonly parts: SteeringParts) {}

  get holds(): Pick<Approvals["holds"], "list" | "on" | "ofEverything"> {
    return this.parts.approvals.holds;
  }

  get listing(): SessionListing {
    return this.parts.listing;
  }

  /** The sessions that a word can mean: by handle or whole name, or else by the start of a name. */
  async named(word: string): Promise<SessionName[]> {
    const all = (await this.listing.all()).map(({ machine, agent, session }) => ({ machine, agent, session }));
    const exact = all.filter((name) => name.session === word || handleOf(name) === word.toLowerCase());
    if (exact.length > 0 || word.length < PREFIX_MIN_CHARS) return exact;
    return all.filter(({ session }) => session.startsWith(word));
  }

  /** A reply carries the user's authority, so on another machine only its owner may give one. */
  async say(reply: NewReply): Promise<SessionReply> {
    const text = reply.text.replaceAll("\0", "").trim().toWellFormed();
    if (text === "") throw new SaysoError("bad_request", "the reply is empty");
    assertWithinLimit("reply", text);
    if (reply.to.session === "") throw new SaysoError("bad_request", "its requester named no session to reply to");
    await this.assertOwner(reply.to, reply.by);
    return this.parts.replies.add({ ...reply, text });
  }

  /** What stands in a reply's way on the daemon's side. The session's machine says the rest, in the reply's `why`. */
  async obstacleTo(name: SessionName): Promise<"paused" | "disconnected" | "request" | undefined> {
    if (this.parts.approvals.holds.isPaused(name)) return "paused";
    if (!this.parts.errands.isListening(name.machine)) return "disconnected";
    return (await this.parts.ledger.read.requests.countPending(name)) > 0 ? "request" : undefined;
  }

  /** With no session, everything is paused, and so is what starts later. */
  async pause(name: SessionName | undefined, by: Actor): Promise<void> {
    // The pause would take the stop's place, and the next "continue" would let the refused turn go on.
    if (name && this.holds.on(name)?.kind === "stop")
      throw new SaysoError("conflict", "that session is stopped already");
    return this.parts.approvals.pause(name, by);
  }

  /** Ends the session's own pause or stop, and resolves with it. The pause of everything may still hold the session. */
  continue(name: SessionName, by: Actor): Promise<Hold | undefined> {
    return this.parts.approvals.lift(name, by);
  }

  /**
   * Ends the pause of everything. Sessions that were paused one by one stay so, since each had a reason of its own.
   * If nothing else is paused, it ends those that `mayLift` lets through.
   */
  async continueAll(by: Actor, mayLift: (name: SessionName) => boolean = () => true): Promise<Hold[]> {
    const { approvals } = this.parts;
    const paused = this.holds.list().flatMap(({ kind, on }) => (kind === "pause" && on && mayLift(on) ? [on] : []));
    const names = this.holds.ofEverything ? [undefined] : paused;
    const lifted = await Promise.all(names.map((name) => approvals.lift(name, by)));
    return lifted.filter((hold) => hold !== undefined);
  }

  /** Resolves with the number of pending requests that it denied. */
  async stop(name: SessionName, by: Actor): Promise<number> {
    // Nothing could ever prompt it again, and every other requester without a session would be refused too.
    if (name.session === "") throw new SaysoError("bad_request", "its requester named no session to stop", "deny it");
    // An earlier reply would start it again.
    await this.parts.replies.cancel(name, "the session was stopped");
    return this.parts.approvals.stopSession(name, by);
  }

  diff(name: SessionName): Promise<DiffResult> {
    return this.parts.errands.diff(name);
  }

  /** The sessions that would take a reply from this person. */
  async ownedBy<T extends SessionName>({ via, id = "" }: Actor, names: readonly T[]): Promise<T[]> {
    const { ledger, routing } = this.parts;
    const person = routing.people.holderOf(via, id)?.name;
    const owned = person ? (await ledger.read.machines.list()).filter(({ owner }) => owner === person) : [];
    const machines = new Set([undefined, ...owned.map(({ name }) => name)]);
    return names.filter(({ machine }) => machines.has(machine));
  }

  private async assertOwner(to: SessionName, by: Actor): Promise<void> {
    if ((await this.ownedBy(by, [to])).length > 0) return;
    const { machine } = to;
    const { owner } = (await this.parts.ledger.read.machines.list()).find(({ name }) => name === machine) ?? {};
    const who = owner === undefined ? "and it has none" : `${owner}, from a chat account that is theirs in people`;
    throw new SaysoError("forbidden", `a session on ${machine} takes replies only from that machine's owner, ${who}`);
  }
}
