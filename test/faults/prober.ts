import { localHost } from "../../src/base/local-host.js";
import { uniqueId } from "../../src/base/unique-id.js";
import { Hub } from "../../src/client/hub.js";
import { HubTransport } from "../../src/client/hub-transport.js";
import type { Answer } from "../../src/protocol/posts.js";
import type { Daemon } from "./daemon.js";
import type { Machine } from "./machine.js";

/** Posts to one daemon and no other, from this process, so that the moment of a post is known. */
export class Prober {
  private readonly hub: Hub;

  constructor(
    private readonly daemon: Daemon,
    private readonly machine: Machine,
  ) {
    const { env, home, stateDir } = machine.box;
    const transport = new HubTransport({ urls: [daemon.url], token: env.SAYSO_TOKEN, ca: env.SAYSO_CA });
    this.hub = new Hub(transport, { stateDir }, { ...localHost, home });
  }

  /** The status of `work NAME` at each door. It is undefined where the daemon refuses to answer, or is gone. */
  async ask(name: string) {
    const local = this.daemon.call("agent", "POST", "/v1/requests", this.daemon.machine.request(name, "probe"));
    const [socket, port] = await Promise.all([local.catch(() => undefined), this.post(name, "probe")]);
    return Object.entries({ socket: socket?.status, port: port?.status });
  }

  post(name: string, agent: string) {
    const body = { ...this.machine.request(name, agent), callId: uniqueId() };
    const answer = this.hub.callWithFacts({ method: "POST", path: "/v1/requests", body }) as Promise<Answer>;
    return answer.catch(() => undefined);
  }
}
