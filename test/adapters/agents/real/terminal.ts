// An agent in a tmux session.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { waitFor } from "../../../support/wait.js";
import { PROMPT, type Stage } from "./stage.js";

export const DIALOG = "Do you want to proceed?";

const tmuxPath = spawnSync("/bin/sh", ["-c", "command -v tmux"], { encoding: "utf8" }).stdout.trim();
export const TMUX = { what: "tmux", isMet: tmuxPath !== "" };

/** The shell is allowed in Claude Code's own rules, so only sayso can be the cause of a dialog. */
export function openTerminal(scene: Stage, mode = "manual") {
  return runInTerminal(scene, PROMPT, "--permission-mode", mode, "--allowedTools", "Bash");
}

export function runInTerminal({ box, launcher, idle }: Stage, ...args: string[]) {
  const env = { ...box.env, TERM: "xterm-256color", LANG: "C.UTF-8" };
  const tmux = (...args: string[]) =>
    execFileSync(tmuxPath, ["-f", "/dev/null", "-S", join(box.root, "tmux"), ...args], { env, encoding: "utf8" });
  tmux("new-session", "-d", "-x", "120", "-y", "50", "-c", box.project, launcher, ...args);
  let isOpen = true;
  const close = () => {
    // Its server has ended by itself if the agent was quit.
    if (isOpen) spawnSync(tmuxPath, ["-S", join(box.root, "tmux"), "kill-server"]);
    isOpen = false;
  };
  onTestFinished(async () => {
    close();
    await idle();
  });
  const screen = () => tmux("capture-pane", "-p");
  return {
    screen,
    close,
    shows: (text: string) => waitFor(() => screen().includes(text)),
    press: (key: string) => tmux("send-keys", key),
    /** Types text, and waits for what that puts on the screen. */
    type(text: string, shown: string) {
      tmux("send-keys", "-l", text);
      return waitFor(() => screen().includes(shown));
    },
    /** Claude Code ignores keys for a moment after a dialog opens. */
    answer: (key: string, dialog = DIALOG) =>
      expect
        .poll(() => screen().includes(dialog) && Boolean(tmux("send-keys", key) + key), {
          interval: 1000,
          timeout: 60_000,
        })
        .toBe(false),
  };
}

/** Whether a hook is connected to the daemon. Only Linux tells, so elsewhere it is assumed. */
export function hookIsWaiting({ box }: Stage) {
  if (process.platform !== "linux") return true;
  // The socket is listed under the name that it was bound to, before the daemon renamed it.
  const sockets = readFileSync("/proc/net/unix", "utf8").split("\n");
  return sockets.some((line) => / 03 +\d+ /.test(line) && line.includes(box.root) && line.endsWith("/agent.new"));
}
