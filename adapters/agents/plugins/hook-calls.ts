// Runs inside the agent. A plugin decides nothing itself: it starts `sayso hook` for each event, as other agents do.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { PROBE_VARIABLE } from "../hook/probe.js";
import { refusalFor } from "../refusal.js";
import type { PluginAnswer, PluginSettings, ToolEvent, TurnEvent } from "./messages.js";

const REPORT_WITHIN_MS = 10_000;

export class HookCalls {
  /** `env` is added to the agent's own variables. */
  constructor(
    private readonly settings: PluginSettings,
    private readonly env: Record<string, string> = {},
  ) {}

  /** It always has a decision, since any failure is a denial. Aborting the signal withdraws the request. */
  async beforeTool(event: ToolEvent, signal?: AbortSignal): Promise<PluginAnswer> {
    try {
      const { answer, complaint } = await this.run(
        this.settings.gate,
        { ...event, hook_event_name: "PreToolUse" },
        signal,
      );
      return answer?.decision
        ? answer
        : { decision: "deny", reason: complaint || refusalFor("its hook gave no answer") };
    } catch (error) {
      return { decision: "deny", reason: refusalFor(error) };
    }
  }

  /** A plugin calls this as it loads, which is how `sayso doctor` learns that it does. */
  async answerProbe(): Promise<void> {
    if (process.env[PROBE_VARIABLE]) await this.tell(this.settings.gate, {});
  }

  /** For a call about which the agent has opened its own dialog. After a failure there is no decision, and the dialog stays. */
  async besideDialog(event: ToolEvent, signal: AbortSignal): Promise<PluginAnswer> {
    const asking = this.run(this.settings.gate, { ...event, hook_event_name: "PermissionRequest" }, signal);
    return (await asking.catch(() => undefined))?.answer ?? {};
  }

  /** The answer brings no reply after a call that `hasFailed`. */
  afterTool(event: ToolEvent, hasFailed = false): Promise<PluginAnswer> {
    const hook_event_name = hasFailed ? "PostToolUseFailure" : "PostToolUse";
    return this.tell(this.settings.after, { ...event, hook_event_name });
  }

  async report(event: TurnEvent): Promise<PluginAnswer> {
    return this.settings.report ? this.tell(this.settings.report, event) : {};
  }

  /** The agent goes on whatever becomes of a report. */
  private async tell(line: string, event: object): Promise<PluginAnswer> {
    const result = await this.run(line, event, AbortSignal.timeout(REPORT_WITHIN_MS)).catch(() => undefined);
    return result?.answer ?? {};
  }

  private async run(
    line: string,
    event: object,
    signal: AbortSignal | undefined,
  ): Promise<{ answer?: PluginAnswer; complaint: string }> {
    signal?.throwIfAborted();
    const shell = spawn("/bin/sh", ["-c", line], { env: { ...process.env, ...this.env } });
    // The hook notices that its shell has gone, and withdraws its request.
    const end = (): void => void shell.kill();
    signal?.addEventListener("abort", end);
    try {
      // A line that has nothing to do does not read its input.
      shell.stdin.on("error", () => undefined).end(JSON.stringify(event));
      const output = Promise.all([text(shell.stdout), text(shell.stderr)]).catch(() => ["", ""]);
      const [status] = await once(shell, "exit", { signal });
      const [stdout, stderr = ""] = await output;
      return { answer: status === 0 && stdout ? JSON.parse(stdout) : undefined, complaint: stderr.trim() };
    } finally {
      signal?.removeEventListener("abort", end);
    }
  }
}
