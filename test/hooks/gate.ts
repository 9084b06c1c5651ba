import { vi } from "vitest";
import { callDaemon } from "../../src/client/transport.js";
import { SAYSO, type Scratch } from "./scratch.js";

const PATIENCE = { timeout: 60_000, interval: 20 };

/** The real daemon on a scratch home, and an operator for it. */
export function gate(box: Scratch) {
  const { stateDir } = box;
  let daemon: ReturnType<Scratch["start"]>;
  const pending = async () => {
    const answer = await callDaemon({
      stateDir,
      socket: "operator.sock",
      method: "GET",
      path: "/v1/requests?status=pending",
    });
    return (answer as { requests: { id: string }[] }).requests;
  };
  const request = () => vi.waitUntil(async () => (await pending())[0], PATIENCE);
  async function start() {
    daemon = box.start([...SAYSO, "serve"], "");
    await vi.waitFor(() => callDaemon({ stateDir, socket: "agent.sock", method: "GET", path: "/v1/health" }), PATIENCE);
  }
  async function stop(signal: NodeJS.Signals = "SIGKILL") {
    daemon.child.kill(signal);
    await daemon.done;
  }
  return {
    start,
    stop,
    restart: (signal?: NodeJS.Signals) => stop(signal).then(start),
    pending,
    /** The first pending request, once there is one. */
    request,
    nonePending: () => vi.waitUntil(async () => (await pending()).length === 0, PATIENCE),
    async decide(decision: string, reason?: string) {
      const path = `/v1/requests/${(await request()).id}/decision`;
      await callDaemon({ stateDir, socket: "operator.sock", method: "POST", path, body: { decision, reason } });
    },
  };
}
