// The resume command for OpenClaw: node resume.js <openclaw> <session> <id> <message>
import { execFileSync } from "node:child_process";
import { isCronJob } from "./session.js";

const [openclaw = "", session = "", id = "", message = ""] = process.argv.slice(2);

/** OpenClaw's CLI knows where the gateway is and how to sign in. A failure ends this process, and the daemon retries. */
function callGateway(method: string, params: object): { key?: string } {
  const args = ["gateway", "call", method, "--json", "--timeout", "60000", "--params", JSON.stringify(params)];
  return JSON.parse(execFileSync(openclaw, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }));
}

const sessionKey = isCronJob(session)
  ? session
  : callGateway("sessions.resolve", { sessionId: session, allowMissing: true, includeGlobal: true }).key;

if (sessionKey) {
  callGateway("agent", { sessionKey, message, idempotencyKey: `sayso-${id}`, deliver: true, bestEffortDeliver: true });
} else {
  console.error(`session ${session} was reset or deleted, so it is not resumed`);
}
