// Claude Code on a real terminal: its own dialog and the card are both live, and the first answer wins.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { needs } from "../../../support/needs.js";
import { waitFor } from "../../../support/wait.js";
import { SETTINGS } from "../recorded.js";
import { SAYSO } from "../scratch.js";
import { COMMAND, type Stage, stage } from "./stage.js";
import { DIALOG, hookIsWaiting, openTerminal, TMUX } from "./terminal.js";

async function bothLive(prepare?: (scene: Stage) => void) {
  const scene = await stage("claude-code", "--no-end-notice", "--card-after", "1s");
  prepare?.(scene);
  await scene.daemon.start();
  const terminal = openTerminal(scene);
  const [posted] = await Promise.all([scene.card(), terminal.shows(DIALOG)]);
  // The dialog opens before the hook beside it has started, and that hook cannot see an answer from before its time.
  await waitFor(() => hookIsWaiting(scene));
  expect([scene.runs(), scene.model.turns.length]).toEqual([0, 1]);
  return { ...scene, terminal, posted, retired: () => waitFor(() => posted.buttons.length === 0) };
}

describe("at Claude Code's keyboard", needs(TMUX), () => {
  test("a press on the card closes the dialog, and the command runs", async () => {
    const { terminal, posted, press, runs, telegram } = await bothLive();
    await press(posted, /once/i);
    await terminal.shows("FINAL");
    expect([runs(), telegram.messages.length, terminal.screen().includes(DIALOG)]).toEqual([1, 1, false]);
  });

  test("a denial from the chat closes the dialog, and the model is told why", async () => {
    const { terminal, daemon, runs, shown } = await bothLive();
    await daemon.decide("deny", "not on a Friday");
    await terminal.shows("FINAL");
    expect([runs(), shown()]).toEqual([0, expect.stringContaining("not on a Friday")]);
  });

  test("Yes in the dialog runs the command, and retires the card while it is still running", async () => {
    const { box, terminal, retired, runs } = await bothLive(({ script }) => {
      script.command = `${COMMAND}; for i in $(seq 600); do test -e go && break; sleep 0.1; done`;
    });
    await terminal.answer("Enter");
    await Promise.all([retired(), waitFor(runs)]);
    expect(terminal.screen()).not.toContain("FINAL");
    box.write(join(box.project, "go"), "");
    await terminal.shows("FINAL");
    expect(runs()).toBe(1);
  });

  test("No in the dialog retires the card, and nothing runs", async () => {
    const { terminal, retired, runs, daemon } = await bothLive();
    await terminal.answer("Escape");
    await retired();
    expect([runs(), await daemon.pending()]).toEqual([0, []]);
  });

  test("if the hook beside the dialog cannot start, the dialog stays and nothing runs", async () => {
    const scene = await stage("claude-code");
    const settings = JSON.parse(scene.box.read(SETTINGS["claude-code"]));
    const [hook] = settings.hooks.PermissionRequest[0].hooks;
    hook.command = `trap 'touch ~/failed' EXIT; ${hook.command.replace(SAYSO[1], "/gone/sayso.cjs")}`;
    scene.box.write(SETTINGS["claude-code"], settings);
    await scene.daemon.start();
    const terminal = openTerminal(scene);
    await Promise.all([terminal.shows(DIALOG), waitFor(() => existsSync(join(scene.box.home, "failed")))]);
    await terminal.answer("Escape");
    await terminal.shows("Interrupted");
    expect(scene.runs()).toBe(0);
  });

  test("with the daemon down there is no dialog to say yes to", async () => {
    const scene = await stage("claude-code");
    await openTerminal(scene).shows("FINAL");
    expect([scene.runs(), scene.shown()]).toEqual([0, expect.stringContaining("sayso serve")]);
  });
});
