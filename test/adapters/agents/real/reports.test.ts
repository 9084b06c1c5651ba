// What each real agent lets sayso tell of its turns.
import { describe, expect, onTestFinished, test } from "vitest";
import { needs } from "../../../support/needs.js";
import { endProcessesOf } from "../../../support/remote-machine.js";
import { waitFor } from "../../../support/wait.js";
import { AGENTS } from "../recorded.js";
import { PROMPT, type Stage, stage } from "./stage.js";
import { runInTerminal, TMUX } from "./terminal.js";

const SPENT = "Your credit balance is too low";

const notice = ({ telegram }: Stage, title: string) =>
  telegram.waitFor(() => telegram.messages.find(({ text }) => text.includes(title))?.text);

const sessionsOf = async ({ box }: Stage) => (await box.sandbox.call("operator", "GET", "/v1/sessions")).body.sessions;

describe.each(AGENTS)("%s", (name) => {
  test("a card has the prompt and the words before it, and the end says what changed", async () => {
    const scene = await stage(name);
    const { box, script, daemon, headless, card, press, telegram } = scene;
    script.says = "I will note the run.";
    await daemon.start();
    const run = headless();
    const posted = await card();
    await waitFor(async () => (await sessionsOf(scene))[0].lastWords);
    await press(posted, /Details/);
    expect(await notice(scene, "Details of")).toMatch(new RegExp(`${PROMPT}.*I will note the run`, "s"));
    await press(posted, /once/i);
    expect((await run.done).stderr).not.toMatch(/clamping/);
    expect(await notice(scene, "Finished")).toMatch(/FINAL\nChanged 1 file, \+1 −0: ran.txt\nReply to go on/);
    expect(await sessionsOf(scene)).toMatchObject([{ state: "finished", cwd: box.project }]);
    expect(telegram.messages).toHaveLength(3);
  });

  test("a headless run that is refused by its API has failed", async () => {
    const scene = await stage(name);
    scene.script.failure = SPENT;
    await scene.daemon.start();
    await scene.headless().done;
    // Headless, Gemini CLI writes the cause only to its standard error.
    expect(await notice(scene, "Failed")).toContain(name === "gemini" ? "gave no cause" : "balance is too low");
    expect([await sessionsOf(scene), scene.telegram.messages.length]).toMatchObject([[{ state: "failed" }], 1]);
  });

  test("so has a terminal's turn, and quitting takes it off the list", needs(TMUX), async () => {
    const scene = await stage(name);
    scene.script.failure = SPENT;
    await scene.daemon.start();
    onTestFinished(() => endProcessesOf(scene.box.sandbox, "app-server"));
    const terminal = runInTerminal(scene, ...(name === "gemini" ? ["-i", PROMPT] : [PROMPT]));
    const told = await notice(scene, "Failed");
    expect(told).toMatch(/\n(Your c|C)redit balance is too low(\n|$)/);
    expect(told.includes("Reply")).toBe(name !== "gemini");
    // Codex's server keeps a session long after its terminal has gone.
    if (name === "codex") return;
    await terminal.type("/quit", "/quit");
    // Gemini CLI takes an Enter that follows the text at once for part of a paste.
    const isGone = async () => (await sessionsOf(scene)).length === 0 || void terminal.press("Enter");
    await expect.poll(isGone, { interval: 1000, timeout: 60_000 }).toBe(true);
    expect(scene.telegram.messages).toHaveLength(1);
  });
});
