import { writeSync } from "node:fs";
import { SaysoError } from "../../../src/base/error.js";
import type { Reply } from "./dialect.js";
import type { HookEnding } from "./replies.js";

export function readInput(): Promise<string> {
  if (process.stdin.isTTY) throw new SaysoError("usage", "a hook is called by an agent", "see sayso install --help");
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    process.stdin.on("data", (chunk: Buffer) => chunks.push(chunk));
    process.stdin.on("error", reject).on("end", () => resolve(Buffer.concat(chunks).toString()));
  });
}

/** Once the agent has been answered, nothing may answer it again. */
let exitStatus: number | undefined;

/** Answers the agent, does what was left for afterwards, and exits. */
export async function end({ reply, afterwards }: HookEnding): Promise<never> {
  if (write(reply)) await afterwards?.().catch(() => undefined);
  return finish(reply);
}

/** Exits at once, and answers the agent first unless that has been done. */
export function finish(reply: Reply): never {
  if (exitStatus === undefined) write(reply);
  process.exit(exitStatus);
}

/** False if it could not be written. */
function write(reply: Reply): boolean {
  exitStatus = reply.status;
  try {
    if (reply.stderr) writeSync(2, `${reply.stderr}\n`);
    if (reply.stdout) writeSync(1, `${JSON.stringify(reply.stdout)}\n`);
    return true;
  } catch {
    exitStatus = 2;
    return false;
  }
}
