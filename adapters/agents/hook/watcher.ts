// For an agent whose turn can end with no hook: a copy of the hook that began the turn stays behind, and reports.
import { locateStateDir } from "../../../src/base/state-dir.js";
import { isHeadlessRun, ownerOf } from "../parking/agent-process.js";
import { endTurn } from "./handover.js";
import type { Payload } from "./payload.js";
import type { HookEvent } from "./replies.js";
import { sendReport } from "./report.js";
import { completeReport } from "./turn-end.js";

const PASSED_ON = ["session_id", "turn_id", "timestamp", "cwd", "transcript_path"];

export const isWatcher = (payload: Payload): boolean => payload.flag("sayso_watches");

export async function startWatcher({ dialect: { awaitTurnEnd, runs }, payload, options }: HookEvent): Promise<void> {
  // A headless run does call a hook as it exits.
  if (!awaitTurnEnd || !runs || isHeadlessRun(options.pid, runs)) return;
  const input = Object.fromEntries(PASSED_ON.map((key) => [key, payload.value(key)]));
  const { spawn } = process.getBuiltinModule("node:child_process");
  const watcher = spawn(process.execPath, process.argv.slice(1), {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const sayso_watches = ownerOf(options.pid, runs.program)?.pid ?? options.pid;
  await new Promise((resolve) => {
    watcher.on("error", resolve).stdin.on("error", resolve).on("finish", resolve);
    watcher.stdin.end(JSON.stringify({ ...input, sayso_watches }));
  });
}

export async function watchTurn(event: HookEvent): Promise<void> {
  const { name, dialect, payload, options } = event;
  const report = await dialect.awaitTurnEnd?.(payload, Number(payload.value("sayso_watches")));
  if (!report) return;
  await sendReport(await completeReport(report, event), payload, name, options);
  endTurn(locateStateDir(options.stateDir), payload.optional("session_id"));
}
