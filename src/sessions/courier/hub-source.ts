// The errands of a hub's machine. The hub names sessions and carries text. All else is this machine's to say.
import * as z from "zod";
import { SaysoError } from "../../base/error.js";
import { type ProxySetting, proxySetting } from "../../base/proxy-variables.js";
import type { CourierGreeting, CourierOrder } from "../../client/courier-process.js";
import { findHub } from "../../client/hub-address.js";
import { HubTransport } from "../../client/hub-transport.js";
import { whyNoReplies } from "../../client/reply-consent.js";
import { loadResume } from "../../config/parts.js";
import { sessionKey } from "../../model/session.js";
import { allowedSilenceMs, LONG_POLL_SECONDS } from "../../protocol/long-poll.js";
import type { DiffResult, ErrandList, ReplyReport, SessionReport } from "../../protocol/sessions.js";
import { despiteOutages } from "../outages.js";
import { commandSetting } from "../waking/command.js";
import type { ErrandSource } from "./parts.js";
import type { LocalSession } from "./run-record.js";

const MAX_GREETINGS = 1000;
/** All that a session is resumed with if its own variables are not known. The rest are another session's. */
const BASIC_VARIABLE = /^(HOME|PATH|USER|LOGNAME|SHELL|LANG|TMPDIR|(LC|XDG)_\w+|\w+_proxy|SAYSO_(URL|TOKEN|CA))$/i;

/** An id goes into a path, a file's name and a resume command. */
const id = z.string().regex(/^[a-z0-9][a-z0-9-]*$/);
const name = { id, agent: z.string(), session: z.string() };
const state = z.enum(["working", "waiting", "finished", "failed", "stopped", "quit"]).optional();
const listSchema = z.object({
  version: z.string(),
  errands: z.array(
    z.union([
      z.object({ ...name, kind: z.literal("reply"), state }),
      z.object({ ...name, kind: z.enum(["stop", "diff"]) }),
    ]),
  ),
});
const takenSchema = z.object({ replies: z.array(z.object({ id, text: z.string(), from: z.string() })) });

export class HubErrands implements ErrandSource {
  readonly isHub = true;
  /** They hold secrets, so they are kept only in memory. */
  private readonly greetings = new Map<string, CourierGreeting>();
  /** That of the session which spoke last, since a laptop can change networks while this process runs. */
  private proxy: ProxySetting | undefined;
  private connected: { address: string; transport: HubTransport } | undefined;

  constructor(private readonly locations: Omit<CourierOrder, "greeting">) {}

  greet(greeting: CourierGreeting): void {
    this.proxy = proxySetting(greeting.env);
    this.greetings.delete(sessionKey(greeting));
    this.greetings.set(sessionKey(greeting), greeting);
    const [oldest = ""] = this.greetings.keys();
    if (this.greetings.size > MAX_GREETINGS) this.greetings.delete(oldest);
  }

  /** The hub holds the answer while the list is still the one that was `seen`. */
  async list(seen: string | undefined): Promise<ErrandList> {
    return listSchema.parse(await this.post("/v1/errands", { seen, wait: LONG_POLL_SECONDS }));
  }

  async take({ agent, session }: LocalSession): ReturnType<ErrandSource["take"]> {
    return takenSchema.parse(await this.post("/v1/replies/take", { agent, session })).replies;
  }

  async reportReply(id: string, report: ReplyReport): Promise<void> {
    await this.post(`/v1/replies/${id}`, report);
  }

  async reportSession(report: SessionReport): Promise<void> {
    await this.post("/v1/sessions", report);
  }

  async answerDiff(id: string, result: DiffResult): Promise<void> {
    await this.post(`/v1/errands/${id}`, result);
  }

  refusal(): string | undefined {
    return whyNoReplies(this.locations);
  }

  async meansFor(name: LocalSession): ReturnType<ErrandSource["meansFor"]> {
    const { resume, config = {} } = loadResume(this.locations, name.agent) ?? {};
    const basics = Object.entries(process.env).filter(([variable]) => BASIC_VARIABLE.test(variable));
    const { cwd, env = Object.fromEntries(basics) } = this.greetings.get(sessionKey(name)) ?? {};
    return resume && { resume, cwd, setting: commandSetting(config, this.locations.stateDir, env) };
  }

  /** Outlasts a hub that is away. The hub is looked up for each call, so that this follows `sayso join`. */
  private post(path: string, body: object): Promise<unknown> {
    return despiteOutages(() => {
      const { stateDir, hubOptions } = this.locations;
      const hub = findHub(stateDir, { ...hubOptions, proxy: hubOptions?.proxy ?? this.proxy });
      if (!hub) throw new SaysoError("not_found", "this machine has left its hub");
      const address = JSON.stringify(hub);
      if (this.connected?.address !== address) this.connected = { address, transport: new HubTransport(hub) };
      const silenceMs = allowedSilenceMs("wait" in body ? LONG_POLL_SECONDS : 0);
      return this.connected.transport.call({ method: "POST", path, body, silenceMs });
    });
  }
}
