// The real agents lose a person's work, and sayso undo gets it back.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allSteps } from "../../../../src/snapshots/prune.js";
import { confines } from "../../../confine/stage.js";
import { needs } from "../../../support/needs.js";
import { waitFor } from "../../../support/wait.js";
import { AGENTS, SETTINGS } from "../recorded.js";
import { confinedStage } from "./confined.js";
import { PINNED } from "./pinned.js";
import { PROMPT, type Stage, stage } from "./stage.js";
import { DIALOG, hookIsWaiting, openTerminal, TMUX } from "./terminal.js";

const FULL = { defaults: { security: "full" } };
const WORK = "b\na\n";
const SPOIL = "sort notes > notes; touch made";

const stepsOf = ({ box }: Stage) => [...allSteps(box.stateDir).values()].flat();
const notesOf = ({ box }: Stage) => box.sandbox.read("notes");

function prepare(scene: Stage) {
  scene.box.write(join(scene.box.project, "notes"), WORK);
  scene.script.command = SPOIL;
  return scene;
}

/** Takes the turn's end out of the hooks, so that only the event after the tool can have ended a step. */
function dropHooks({ box }: Stage, file: string, events: string[]) {
  const settings = JSON.parse(box.read(file));
  for (const event of events) delete settings.hooks[event];
  box.write(file, settings);
}

async function expectUndone(scene: Stage, work = WORK, { warns = false } = {}) {
  const { box } = scene;
  expect(notesOf(scene)).toBe("");
  box.write(join(box.project, "mine"), "later");
  const { status, stdout } = await box.sayso("undo");
  expect([status, stdout.includes("did not see")]).toEqual([0, warns]);
  expect(["notes", "made", "mine"].map((name) => box.sandbox.read(name))).toEqual([work, undefined, "later"]);
}

test.each(AGENTS)("%s: a file that its command destroyed comes back", async (name) => {
  const scene = prepare(await stage(name));
  dropHooks(scene, SETTINGS[name], ["Stop", "AfterAgent"]);
  scene.box.sandbox.writePolicy(FULL);
  await scene.daemon.start();
  await scene.headless().done;
  await expectUndone(scene);
});

test("Copilot CLI, through Claude Code's hooks: the same", async () => {
  const scene = prepare(await stage("claude-code", "--project"));
  const { box, model, script } = scene;
  box.write(".copilot/config.json", { trustedFolders: [box.project] });
  box.sandbox.writePolicy(FULL);
  Object.assign(box.env, {
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_TYPE: "anthropic",
    COPILOT_PROVIDER_BASE_URL: model.url,
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_MODEL: "claude-sonnet-4.5",
  });
  script.tool = { name: "bash", input: { command: SPOIL, description: "Sort" } };
  await scene.daemon.start();
  await box.start([...PINNED.copilot, "-p", PROMPT, "--allow-all-tools"], "").done;
  await expectUndone(scene);
});

describe("Claude Code", () => {
  test("with no hook after a tool, as the last release installed it, the turn's end does as well", async () => {
    const scene = prepare(await stage("claude-code"));
    dropHooks(scene, SETTINGS["claude-code"], ["PostToolUse", "PostToolUseFailure"]);
    scene.box.sandbox.writePolicy(FULL);
    await scene.daemon.start();
    await scene.headless().done;
    // A person may have changed files between the command's end and the turn's.
    await expectUndone(scene, WORK, { warns: true });
  });

  test("a confined command that fails, and an edit, are one step each, and a look is none", confines(), async () => {
    const scene = await confinedStage("claude-code");
    const { box } = prepare(scene);
    const script = `${SPOIL}; cat ${box.stateDir}/snapshots/projects/*/steps/* > seen; exit 1`;
    box.write(join(box.project, "clean.sh"), script);
    scene.plan(
      "ls",
      { name: "Write", input: { file_path: join(box.project, "new.txt"), content: "1" } },
      "sh clean.sh",
    );
    await scene.headless().done;
    expect([stepsOf(scene).map(({ label }) => label), box.sandbox.read("seen")]).toEqual([
      ["edit new.txt", "sh clean.sh"],
      "",
    ]);
    await expectUndone(scene);
    await box.sayso("undo", "new.txt");
    expect(box.sandbox.read("new.txt")).toBeUndefined();
  });

  test.each(["the keyboard", "the card"])(
    "after a yes from %s, what was written while it waited comes back",
    needs(TMUX),
    async (from) => {
      const scene = prepare(await stage("claude-code", "--no-end-notice"));
      await scene.daemon.start();
      const terminal = openTerminal(scene);
      const [posted] = await Promise.all([scene.card(), terminal.shows(DIALOG)]);
      await waitFor(() => hookIsWaiting(scene));
      scene.box.write(join(scene.box.project, "notes"), "written meanwhile");
      await (from === "the card" ? scene.press(posted, /once/i) : terminal.answer("Enter"));
      await terminal.shows("FINAL");
      expect(stepsOf(scene)).toHaveLength(1);
      await expectUndone(scene, "written meanwhile");
    },
  );
});
