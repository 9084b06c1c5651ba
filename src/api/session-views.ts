// Sessions as the operator API gives them. Secrets are masked, and times are ISO 8601.
import { DAY } from "../base/duration.js";
import { maskText } from "../base/secrets.js";
import { clip } from "../base/visible.js";
import type { AuditRecord } from "../ledger/audit.js";
import type { Ledger } from "../ledger/ledger.js";
import { signature } from "../model/actor.js";
import { type MachineFilter, nameOfMachine, passesFilter } from "../model/machine.js";
import { type Hold, handleOf, type SessionName, type SessionReply, sessionKey } from "../model/session.js";
import type { SessionState } from "../protocol/sessions.js";
import type { Steering } from "../sessions/steering.js";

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
  since?: string;
  /** It has not quit, and it waits for a request or has been heard of in the last day. */
  isLive: boolean;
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

const iso = (at: number): string => new Date(at).toISOString();

export function holdView(hold: Hold | undefined): HoldView | undefined {
  return hold && { kind: hold.kind, by: signature(hold.by), at: iso(hold.at), ofAll: hold.on ? undefined : true };
}

const LATEST_REPLIES = 5;
const STEP_MAX_CHARS = 1000;

export interface SessionViewParts {
  steering: Steering;
  ledger: Pick<Ledger, "read">;
  now(): number;
}

type KnownSession = SessionName & { owner?: string; request?: string };

export class SessionViews {
  constructor(private readonly parts: SessionViewParts) {}

  /** Those that are held or wait come first, and then the latest. */
  async list(filter: MachineFilter, limit: number): Promise<SessionListView> {
    const known = (await this.known()).filter((each) => passesFilter(each, filter));
    const sessions: SessionView[] = [];
    const open = await this.parts.ledger.read.replies.onTheirWay();
    for (const each of known.slice(0, limit)) {
      sessions.push(
        await this.view(
          each,
          open.filter((reply) => sessionKey(reply) === sessionKey(each)),
        ),
      );
    }
    return { sessions, total: known.length, allPaused: holdView(this.parts.steering.holds.ofEverything) };
  }

  async one(name: SessionName): Promise<SessionView> {
    const known = (await this.known()).find((each) => sessionKey(each) === sessionKey(name));
    const latest = await this.parts.ledger.read.replies.latestTo(name, LATEST_REPLIES);
    return this.view(known ?? name, latest.toReversed());
  }

  async reply(reply: SessionReply): Promise<ReplyView> {
    const { id, state, why, text, by, at } = reply;
    const obstacle = state === "waiting" ? await this.parts.steering.obstacleTo(reply) : undefined;
    return { id, handle: handleOf(reply), state, why, obstacle, text: maskText(text), by: signature(by), at: iso(at) };
  }

  private async known(): Promise<KnownSession[]> {
    const { sessions, machines } = this.parts.ledger.read;
    const owners = new Map((await machines.list()).map(({ name, owner }) => [name, owner]));
    const asking = (await sessions.oldestPending()).map(({ id, ...name }) => ({ ...name, request: id }));
    const held = this.parts.steering.holds.list().flatMap(({ on }) => on ?? []);
    const reported = (await sessions.list()).filter(({ state }) => state !== "quit");
    const known = new Map<string, KnownSession>();
    for (const each of [...asking, ...reported.filter(({ state }) => state === "waiting"), ...held, ...reported]) {
      if (!known.has(sessionKey(each))) known.set(sessionKey(each), { ...each, owner: owners.get(each.machine ?? "") });
    }
    return [...known.values()];
  }

  private async view(known: KnownSession, replies: SessionReply[]): Promise<SessionView> {
    const { machine, agent, session, owner } = known;
    const { ledger, steering, now } = this.parts;
    const record = await ledger.read.sessions.get(known);
    const request = known.request === undefined ? undefined : await ledger.read.requests.get(known.request);
    const entries: AuditRecord[] = await ledger.read.audit.page(
      { machine: nameOfMachine(machine), agent, session },
      "desc",
      10,
    );
    const step = entries.find(({ event, command }) => event === "verdict" && command);
    const state = request ? "waiting" : (record?.state ?? "working");
    const since = request?.createdAt ?? record?.since;
    return {
      handle: handleOf(known),
      machine,
      owner,
      agent,
      session,
      cwd: request?.cwd ?? record?.cwd ?? step?.cwd,
      state,
      since: since === undefined ? undefined : iso(since),
      isLive: !!request || (state !== "quit" && now() - (since ?? 0) < DAY),
      hold: holdView(steering.holds.on(known)),
      request: request?.id,
      text: request?.command ?? (state === "waiting" || state === "failed" ? record?.text : undefined),
      step: step && { command: clip(step.command ?? "", STEP_MAX_CHARS), at: iso(step.at) },
      prompt: record?.prompt || undefined,
      lastWords: record?.last_words || (state === "finished" && record?.text) || undefined,
      replies: await Promise.all(replies.map((reply) => this.reply(reply))),
    };
  }
}
