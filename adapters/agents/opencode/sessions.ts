// Runs inside OpenCode. It knows which of a person's sessions each subagent works for, and the rules of each.
import type { HookCalls } from "../plugins/hook-calls.js";
import type { PluginEvent } from "../plugins/messages.js";
import { takeOrders } from "../plugins/orders.js";
import type { OpencodeInstance, UserMessage } from "./host.js";
import type { OwnRule } from "./own-rules.js";
import { SessionTurns } from "./turns.js";

/** A server can have had thousands of sessions, and each that listens keeps a call open. */
const MAX_LISTENING = 32;

export class OpencodeSessions {
  /** By the id of the session itself, and by those of its subagents. */
  private readonly owners = new Map<string, SessionTurns>();
  private readonly agents = new Map<string, string>();
  /** What ends each session's listening. The one that was prompted last comes last. */
  private readonly listening = new Map<SessionTurns, () => void>();

  constructor(
    private readonly instance: OpencodeInstance,
    private readonly hook: HookCalls,
    private readonly sockets: readonly string[],
  ) {}

  /** Notes a session's latest message from its user. It gives the session that `ownerOf` will. */
  async note(message: UserMessage): Promise<SessionTurns> {
    const { sessionID } = message;
    this.agents.set(sessionID, message.agent);
    const owner = await this.findOwner(sessionID, message);
    if (owner.id === sessionID) owner.prompt = message;
    return owner;
  }

  /** The person's session that this one is, or works for. */
  ownerOf(sessionID: string): SessionTurns | undefined {
    return this.owners.get(sessionID);
  }

  /** Undefined for a subagent's session. */
  named(sessionID = ""): SessionTurns | undefined {
    const owner = this.ownerOf(sessionID);
    return owner?.id === sessionID ? owner : undefined;
  }

  originOf(sessionID: string): PluginEvent {
    const { id = sessionID } = this.ownerOf(sessionID) ?? {};
    return { session_id: id, cwd: this.instance.directory, agent_id: id === sessionID ? undefined : sessionID };
  }

  async rulesOf(id: string): Promise<OwnRule[]> {
    const { app, session } = this.instance.client;
    const [agents, own] = await Promise.all([
      app.agents({ throwOnError: true }),
      session.get({ path: { id }, throwOnError: true }),
    ]);
    const agent = agents.data.find(({ name }) => name === this.agents.get(id));
    if (!agent) throw new Error("OpenCode did not say which of its agents makes this call");
    return [...agent.permission, ...(own.data.permission ?? [])];
  }

  listenFor(session: SessionTurns): void {
    const stop = this.listening.get(session) ?? takeOrders(this.sockets, session);
    this.listening.delete(session);
    this.listening.set(session, stop);
    for (const [oldest, stopOldest] of [...this.listening].slice(0, -MAX_LISTENING)) {
      stopOldest();
      this.listening.delete(oldest);
    }
  }

  async close(): Promise<void> {
    const sessions = [...new Set(this.owners.values())];
    // OpenCode counts an aborted turn as an error, but a run that has parked has not failed.
    if (sessions.some(({ wasStopped }) => wasStopped)) process.exitCode = 0;
    await Promise.all(sessions.map(({ reported }) => reported));
    for (const stop of this.listening.values()) stop();
  }

  private async findOwner(id: string, message: UserMessage): Promise<SessionTurns> {
    const known = this.ownerOf(id);
    if (known) return known;
    const { parentID } = (await this.instance.client.session.get({ path: { id }, throwOnError: true })).data;
    const found = parentID
      ? await this.findOwner(parentID, message)
      : (this.ownerOf(id) ?? new SessionTurns(id, message, this.instance, this.hook));
    this.owners.set(id, found);
    return found;
  }
}
