// The resume command for OpenClaw: node resume.js <openclaw> <session> <id> <message>
import { spawnSync } from "node:child_process";
import { HOUR, MINUTE } from "../../../src/base/duration.js";
import { keyToResume, SESSION_METHOD, selectorOf } from "./session.js";

const MAX_ANSWER_BYTES = 64 * 1024 * 1024;

const [openclaw = "", session = "", id = "", message = ""] = process.argv.slice(2);

/** OpenClaw's CLI knows where the gateway is and how to sign in. A failure ends this process, and the daemon retries. */
function callGateway(method: string, params: object, timeoutMs = MINUTE): Record<string, string | undefined> {
  const options = ["--json", "--expect-final", "--timeout", String(timeoutMs), "--params", JSON.stringify(params)];
  const call = spawnSync(openclaw, ["gateway", "call", method, ...options], {
    encoding: "utf8",
    maxBuffer: MAX_ANSWER_BYTES,
  });
  if (call.status === 0) return JSON.parse(call.stdout);
  console.error(`openclaw gateway call ${method} failed: ${call.error?.message ?? call.stderr + call.stdout}`);
  process.exit(1);
}

const { key, agentId } = callGateway("sessions.resolve", {
  ...selectorOf(session),
  allowMissing: true,
  includeGlobal: true,
});
// Only the plugin can answer this, so a gateway that has not loaded it is never told to repeat a command.
const current = key ? callGateway(SESSION_METHOD, { sessionKey: key, agentId }) : {};

if (key && current.session === session) {
  const { sessionId } = current;
  const turn = { sessionKey: keyToResume(key, sessionId), sessionId, agentId, message, idempotencyKey: `sayso-${id}` };
  callGateway("agent", { ...turn, deliver: true, bestEffortDeliver: true }, HOUR);
} else {
  console.error(`session ${session} was reset or deleted, so it is not resumed`);
  // Nobody is left to want a decision, but the person who wrote a reply must hear that it did not arrive.
  if (process.env.SAYSO_REPLY) process.exitCode = 1;
}
