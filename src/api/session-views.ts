// Sessions as the operator API gives them. Secrets are masked, and times are ISO 8601.
import { SaysoError } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { clip } from "../base/visible.js";
import type { Ledger } from "../ledger/ledger.js";
import { signature } from "../model/actor.js";
import { type MachineFilter, passesFilter } from "../model/machine.js";
import {
  type Hold,
  handleOf,
  isOfSession,
  type SessionName,
  type SessionReply,
  type SessionStatus,
} from "../model/session.js";
import type { SessionState } from "../protocol/sessions.js";
import type { Steering } from "../sessions/steering.js";
import { iso } from "./views.js";

const LATEST_REPLIES = 5;
/** It is enough for a listing, since the request itself has the whole command. */
const TEXT_MAX_CHARS = 1000;

export interface HoldView {
  kind: Hold["kind"];
  by: string;
  at: string;
  /** It is the pause of everything. */
  ofAll?: true;
}

export interface ReplyView extends Pick<SessionReply, "id" | "state" | "why" | "text"> {
  handle: string;
  by: string;
  at: string;
  obstacle?: Awaited<ReturnType<Steering["obstacleTo"]>>;
}

export interface SessionView extends SessionName {
  handle: string;
  owner?: string;
  cwd?: string;
  state: SessionState;
  since: string;
  hold?: HoldView;
  /** The oldest request that it waits for. */
  request?: string;
  /** What it waits for, or its error. */
  text?: string;
  step?: { command: string; at: string };
  prompt?: string;
  lastWords?: string;
  /** The oldest first. */
  replies: ReplyView[];
}

export interface SessionListView {
  sessions: SessionView[];
  total: number;
  allPaused?: HoldView;
}

/** The answer to a pause, a continue or a stop. One for all sessions has no `handle`. */
export interface HoldResult {
  handle?: string;
  denied?: number;
  lifted?: number;
  allPaused?: boolean;
  stillPaused?: string[];
}

export function holdView(hold: Hold | undefined): HoldView | undefined {
  return hold && { kind: hold.kind, by: signature(hold.by), at: iso(hold.at), ofAll: hold.on ? undefined : true };
}

export interface SessionViewParts {
  steering: Steering;
  ledger: Pick<Ledger, "read">;
}

export class SessionViews {
  constructor(private readonly parts: SessionViewParts) {}

  async list(filter: MachineFilter, limit: number): Promise<SessionListView> {
    const { ledger, steering } = this.parts;
    const owners = new Map((await ledger.read.machines.list()).map(({ name, owner }) => [name, owner]));
    const live = (await steering.listing.all()).filter(
      ({ isLive, machine }) => isLive && passesFilter({ machine, owner: machine && owners.get(machine) }, filter),
    );
    const open = await ledger.read.replies.onTheirWay();
    const sessions: SessionView[] = [];
    for (const status of await steering.listing.describe(live.slice(0, limit))) {
      const waiting = status.repliesWaiting > 0 ? open.filter(isOfSession(status)) : [];
      sessions.push(await this.view(status, waiting));
    }
    return { sessions, total: live.length, allPaused: holdView(steering.holds.ofEverything) };
  }

  async one(name: SessionName): Promise<SessionView> {
    const { ledger, steering } = this.parts;
    const [status] = await steering.listing.describe((await steering.listing.all()).filter(isOfSession(name)));
    if (!status) throw new SaysoError("not_found", "there is no session of that name");
    const latest = await ledger.read.replies.latestTo(name, Math.max(LATEST_REPLIES, status.repliesWaiting));
    return this.view(status, latest.toReversed());
  }

  async reply(reply: SessionReply): Promise<ReplyView> {
    const { id, state, why, text, by, at } = reply;
    const obstacle = state === "waiting" ? await this.parts.steering.obstacleTo(reply) : undefined;
    return { id, handle: handleOf(reply), state, why, obstacle, text: maskText(text), by: signature(by), at: iso(at) };
  }

  private async view(status: SessionStatus, replies: SessionReply[]): Promise<SessionView> {
    const { handle, machine, owner, agent, session, cwd, state, step } = status;
    return {
      handle,
      machine,
      owner,
      agent,
      session,
      cwd,
      state,
      since: iso(status.since),
      hold: holdView(status.hold),
      request: status.requestId,
      text: (state !== "finished" && clip(status.text, TEXT_MAX_CHARS)) || undefined,
      step: step && { ...step, at: iso(step.at) },
      prompt: status.prompt || undefined,
      lastWords: status.lastWords || undefined,
      replies: await Promise.all(replies.map((reply) => this.reply(reply))),
    };
  }
}
