import { spawn } from "node:child_process";
import { json } from "node:stream/consumers";
import { findAgent } from "../../adapters/agents/agent-list.js";
import { findAgentProcess } from "../../adapters/agents/parking/agent-process.js";
import { planParking } from "../../adapters/agents/parking/plan.js";
import { messageOf, SaysoError } from "../base/error.js";
import { SaysoClient } from "../client/client.js";
import { runAllowed } from "../client/start.js";
import type { WaitOptions } from "../client/waiting.js";
import type { Locations } from "../config/state.js";
import type { Answer, CommandRequest, CommandResult } from "../protocol/posts.js";
import { despiteOutages } from "../sessions/outages.js";
import { selfCommand } from "./self.js";

const OUTPUT_KEPT_CHARS = 64 * 1024;

/** Saves the limits of the agent's run that has called this one. False if a resumed run would lose them. */
export function keepsLimits({ stateDir, configFile }: SaysoClient, request: CommandRequest, id: string): boolean {
  const { agent = "main", session, cwd } = request;
  const runs = findAgent(agent)?.dialect?.runs;
  if (!runs || !session || !findAgentProcess(process.ppid, runs.program)?.name?.startsWith(runs.program)) return true;
  const parking = planParking(runs, { stateDir, configFile, agent, session, sessionDir: cwd, pid: process.ppid });
  parking.record(id);
  return parking.park !== undefined;
}

/** Hands a pending request to a background process, and resolves with what to tell the agent. */
export async function detach(client: SaysoClient, request: CommandRequest, pausing: WaitOptions): Promise<string> {
  const [node, script] = selfCommand();
  const child = spawn(node, [script, "run-detached", "--state-dir", client.stateDir, "--config", client.configFile], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", () => undefined).unref();
  // If it dies, the daemon tells the session.
  child.stdin.on("error", () => undefined);
  if (child.pid === undefined) throw new SaysoError("failed", "could not start the background process");
  // Both post under one callId, so whichever of them collects, the background process gets the answer.
  const parked: CommandRequest = { ...request, resume: "result", sessionDir: request.cwd, pid: child.pid };
  try {
    // A post whose answer is lost may have been recorded, and the hub would then wait for a process that was ended.
    const answer = await client.wait(parked, { ...pausing, timeoutMs: 0 });
    child.stdin.end(JSON.stringify(parked));
    return answer.status === "allowed"
      ? `Request ${answer.id} was approved, and is running in the background.`
      : answer.message;
  } catch (error) {
    child.kill();
    throw error;
  }
}

/** The background process: waits, runs and reports. */
export async function runDetached(locations: Locations): Promise<void> {
  const request = (await json(process.stdin)) as CommandRequest;
  const client = new SaysoClient(locations);
  // Through a hub, the post that parked has already started the process that resumes the session.
  const notices: string[] = [];
  const snapshot = { onNotice: (text: string) => notices.push(`[sayso: ${text}]\n`) };
  const answer = await despiteOutages(() => client.wait({ ...request, resumable: true }, { snapshot }));
  if (answer.status !== "allowed") return;
  const result = await capture(client, request, answer).catch((error: unknown) => ({
    exitCode: 126,
    output: messageOf(error),
  }));
  await client.finished(answer);
  const { id } = answer;
  if (id) await despiteOutages(() => client.report(id, { ...result, output: notices.join("") + result.output }));
}

async function capture(client: SaysoClient, request: CommandRequest, answer: Answer): Promise<CommandResult> {
  let output = "";
  const onOutput = (text: string): void => {
    output = (output + text).slice(-OUTPUT_KEPT_CHARS);
  };
  const exitCode = await runAllowed(client, request, answer, { onOutput });
  return { exitCode, output };
}
