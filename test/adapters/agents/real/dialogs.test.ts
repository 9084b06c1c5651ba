// Claude Code on a real terminal, stopped for something other than a command.
// The other agents' notices are tested only on recorded inputs.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { needs } from "../../../support/needs.js";
import { waitFor } from "../../../support/wait.js";
import { stage } from "./stage.js";
import { hookIsWaiting, openTerminal, TMUX } from "./terminal.js";

const WRITE_DIALOG = "Do you want to create";

async function writing(...flags: string[]) {
  const scene = await stage("claude-code", ...flags);
  const file = join(scene.box.project, "new.txt");
  scene.script.tool = { name: "Write", input: { file_path: file, content: "one\n" } };
  await scene.daemon.start();
  return { scene, written: () => existsSync(file) };
}

describe("at Claude Code's keyboard", needs(TMUX), () => {
  test("a Yes to an edit within --card-after posts no card", async () => {
    const { scene, written } = await writing("--card-after", "5m");
    const terminal = openTerminal(scene);
    await Promise.all([terminal.shows(WRITE_DIALOG), scene.daemon.request()]);
    await waitFor(() => hookIsWaiting(scene));
    await terminal.answer("Enter", WRITE_DIALOG);
    await Promise.all([terminal.shows("FINAL"), scene.daemon.nonePending()]);
    expect([written(), scene.telegram.messages]).toEqual([true, []]);
  });

  test("a Yes to an edit retires its card", async () => {
    const { scene, written } = await writing("--card-after", "1s");
    const terminal = openTerminal(scene);
    const [posted] = await Promise.all([scene.card(), terminal.shows(WRITE_DIALOG)]);
    await terminal.answer("Enter", WRITE_DIALOG);
    await waitFor(() => posted.buttons.length === 0 && written());
    expect(await scene.daemon.pending()).toEqual([]);
  });

  test("an ask rule opens the dialog in a mode that would not ask, and one press answers it", async () => {
    const { scene, written } = await writing("--card-after", "1s");
    scene.box.sandbox.writePolicy({ agents: { "*": { asklist: [{ writes: "**/new.txt" }] } } });
    const terminal = openTerminal(scene, "acceptEdits");
    const [posted] = await Promise.all([scene.card(), terminal.shows("Do you want to")]);
    expect(written()).toBe(false);
    await scene.press(posted, /once/i);
    await terminal.shows("FINAL");
    expect(written()).toBe(true);
  });

  test("a question's answer reaches the model as the user's", async () => {
    const scene = await stage("claude-code", "--card-after", "1s");
    const options = ["Postgres", "SQLite"].map((label) => ({ label, description: "A database" }));
    const questions = [{ question: "Which database?", header: "Database", multiSelect: false, options }];
    scene.script.tool = { name: "AskUserQuestion", input: { questions } };
    await scene.daemon.start();
    const terminal = openTerminal(scene);
    const [posted] = await Promise.all([scene.card(), terminal.shows("Which database?")]);
    await scene.press(posted, /SQLite/);
    await terminal.shows("FINAL");
    expect(scene.told()).toContain('"Which database?"="SQLite"');
  });

  test("a plan's approval with edits allowed ends plan mode, and the edit needs no card", async () => {
    const { scene, written } = await writing("--card-after", "1s");
    const { script, model } = scene;
    // Claude Code names the plan's file in what it shows the model.
    const planFile = () => /\/[^\s"]*\/plans\/[\w-]+\.md/.exec(model.lastRequest())?.[0];
    script.before = [
      { name: "Write", input: { toJSON: () => ({ file_path: planFile(), content: "# Plan\n\n1. Add new.txt\n" }) } },
      { name: "ExitPlanMode", input: {} },
    ];
    const terminal = openTerminal(scene, "plan");
    const posted = await scene.card();
    expect([posted.text, written()]).toEqual([expect.stringContaining("Add new.txt"), false]);
    await scene.press(posted, /edits/i);
    await terminal.shows("FINAL");
    expect([written(), scene.shown()]).toEqual([true, expect.stringContaining("approved your plan")]);
  });

  test("a prompt that sayso cannot answer stays, and the chat is told", async () => {
    const scene = await stage("claude-code");
    const settings = JSON.parse(scene.box.read(".claude/settings.json"));
    scene.box.write(".claude/settings.json", { ...settings, permissions: { ask: ["Skill"] } });
    scene.box.write(".claude/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets\n---\nSay hello.\n");
    scene.script.tool = { name: "Skill", input: { skill: "greet" } };
    await scene.daemon.start();
    const terminal = openTerminal(scene);
    await scene.telegram.waitFor(() =>
      scene.telegram.messages.some(({ text }) => text.includes("needs your permission")),
    );
    await terminal.shows("Do you want to proceed?");
    expect([scene.model.turns.length, await scene.daemon.pending()]).toEqual([1, []]);
  });
});
