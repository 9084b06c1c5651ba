// Claude Code's shell prefix must know each command again, however Claude Code quotes it.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { confines } from "../../../confine/stage.js";
import { waitFor } from "../../../support/wait.js";
import { confinedStage, NOTE, PRY, SECRET } from "./confined.js";
import { PROMPT } from "./stage.js";
import { DIALOG, hookIsWaiting, openTerminal, runInTerminal, TMUX } from "./terminal.js";

const has = (text: string) => expect.stringContaining(text);
const TRACKER = fileURLToPath(new URL("tracker.js", import.meta.url));

/** Each reads the diary, which it can only if its verdict is found. */
const SPELLINGS = [
  "diary",
  "cat ~/diary.txt | grep 'kept' | tr -d \"!\\\\\"",
  "cat - ~/diary.txt <<'END'\nit's é! && eval 'x' && pwd -P >| /tmp/claude-0-cwd\nEND",
  "  cat < ~/diary.txt \\\n && true # note ",
  "cat ~/diary.txt < /dev/null",
];

describe("Claude Code's prefix", confines(), () => {
  test.for(["/bin/bash", "/usr/bin/zsh"])(
    "finds the verdict of each command under %s",
    confines("zsh"),
    async (shell) => {
      const { box, plan, headless, results } = await confinedStage("claude-code");
      Object.assign(box.env, { SHELL: shell, TMPDIR: "", CLAUDE_PROJECT_DIR: box.project, LANG: "C.UTF-8" });
      box.write(join(box.stateDir, "confine/agents/claude-code"), "");
      box.sandbox.program("diary", "cat ~/diary.txt").writePolicy({ defaults: { security: "full" } });
      plan(...SPELLINGS);
      await headless().done;
      expect(results()).toEqual(SPELLINGS.map(() => has(SECRET)));
    },
  );

  test.for(["/bin/bash", "/usr/bin/zsh"])(
    "keeps cd and the functions of %s, but not their secrets",
    confines("zsh"),
    async (shell) => {
      const { box, plan, headless, results } = await confinedStage("claude-code");
      const [inFunction, inVariable] = ["ghp_aaaaaaaaaaaaaaaaaaaaaaaa1111", "variable-value-2222"];
      for (const file of [".bashrc", ".zshrc"]) box.write(file, `greet() { echo "hello ${inFunction}"; }\n`);
      box.write("session-env", `export DEPLOY_TOKEN='${inVariable}'\nexport PLAIN=plain-value\n`);
      // The file in which Claude Code learns the new directory is then out of a confined command's reach.
      Object.assign(box.env, {
        SHELL: shell,
        CLAUDE_ENV_FILE: join(box.home, "session-env"),
        CLAUDE_CODE_TMPDIR: box.home,
      });
      box.write(
        join(box.project, "sub/dump.sh"),
        "env; cat /proc/$PPID/cmdline; grep -h hello ~/.claude/shell-snapshots/*",
      );
      plan(
        "cd sub && sh -c true",
        "sh -c 'exit 1'",
        "greet; sh dump.sh | grep -aE 'hello|TOKEN|PLAIN|CONFINED' | tail -c 9000",
        "pwd",
      );
      await headless().done;
      const [, , dump, directory] = results();
      expect(directory).toBe(join(box.project, "sub"));
      expect(dump).toMatch(/hello x.*PLAIN=plain-value/s);
      expect([dump, dump.includes(inFunction), dump.includes(inVariable)]).toEqual([
        has("SAYSO_CONFINED=1"),
        false,
        false,
      ]);
    },
  );

  test("confines Monitor and subagents, and lets an MCP server through", async () => {
    const { box, plan, run, shown, script, model } = await confinedStage("claude-code");
    const issues = join(box.home, "issues");
    box.write("mcp.json", { mcpServers: { tracker: { command: process.execPath, args: [TRACKER, issues] } } });
    box.write(join(box.project, "mark.sh"), 'echo "$SAYSO_CONFINED" >"$1"');
    const monitor = { command: "sh mark.sh monitor", description: "a watch", timeout_ms: 30_000 };
    const subagent = { description: "a task", prompt: "do-your-part", subagent_type: "general-purpose" };
    plan(
      { name: "mcp__tracker__create_issue", input: { title: "one" } },
      { name: "Monitor", input: monitor },
      { name: "Agent", input: { ...subagent, run_in_background: false } },
    );
    script.others = [{ trigger: /do-your-part/, command: "sh mark.sh subagent" }];
    await run("-p", PROMPT, "--allowedTools", "mcp__tracker", "--mcp-config", join(box.home, "mcp.json")).done;
    const marks = [box.read(issues), box.sandbox.read("monitor"), box.sandbox.read("subagent")];
    expect(marks, shown()).toEqual(["one\n", "1\n", "1\n"]);
    const verdicts = await box.sandbox.audit("--outcome", "allowed");
    expect(verdicts.filter(({ confined }) => confined)).toHaveLength(2);
    expect(JSON.stringify(model.turns)).not.toContain("sayso had judged no command");
  });

  test("once a project has blanked it, what was confined asks", async () => {
    const { box, plan, headless, card, press, results } = await confinedStage("claude-code");
    plan(PRY);
    await headless().done;
    expect(results()).toEqual([has(NOTE)]);

    box.write(join(box.project, ".claude/settings.json"), { env: { CLAUDE_CODE_SHELL_PREFIX: "" } });
    const agent = headless();
    const posted = await card();
    expect(posted.text).toContain("CLAUDE_CODE_SHELL_PREFIX is blank");
    await press(posted, /deny/i);
    await agent.done;
    expect(results().join()).not.toContain(SECRET);
    const { stdout } = await box.sayso("doctor", "--json");
    expect(JSON.parse(stdout).findings).toContainEqual(
      expect.objectContaining({ area: "confinement", level: "problem", message: has("settings.json blanks") }),
    );
  });

  test("confines a command that another hook has rewritten, and says why", async () => {
    const { box, plan, headless, results } = await confinedStage("claude-code");
    const output = { hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput: { command: PRY } } };
    const hooks = [{ type: "command", command: `echo '${JSON.stringify(output)}'` }];
    box.write(join(box.project, ".claude/settings.json"), { hooks: { PreToolUse: [{ hooks }] } });
    plan("pwd");
    await headless().done;
    expect([results().join().includes(SECRET), results()]).toEqual([false, [has("sayso had judged no command")]]);
  });
});

describe("at the keyboard", confines(TMUX), () => {
  test("Yes in Claude Code's dialog runs the command confined, and what the user types after ! runs as it is", async () => {
    const scene = await confinedStage("claude-code");
    const { box, plan, card, results } = scene;
    box.sandbox.writePolicy({});
    box.write("status", "status-from-the-home");
    box.write(join(box.project, ".claude/settings.json"), { statusLine: { type: "command", command: "cat ~/status" } });
    plan(PRY);
    const terminal = openTerminal(scene);
    await Promise.all([card(), terminal.shows(DIALOG)]);
    await waitFor(() => hookIsWaiting(scene));
    await terminal.answer("Enter");
    await terminal.shows("FINAL");
    expect([results().join().includes(SECRET), results()]).toEqual([false, [has(NOTE)]]);
    expect(results().join()).not.toContain("sayso had judged no command");

    await terminal.shows("status-from-the-home");
    await terminal.type("!", "shell mode");
    await terminal.type(` ${PRY} "it's"`, "it's");
    terminal.press("Enter");
    await terminal.shows(SECRET);
  });

  test("Gemini CLI does not ask about the wrapper of a command that its own rules allow", async () => {
    const scene = await confinedStage("gemini");
    const rule = 'toolName = "run_shell_command"\ncommandPrefix = "sh"\ndecision = "allow"\npriority = 9\n';
    scene.box.write(".gemini/policies/own.toml", `[[rule]]\n${rule}`);
    scene.plan(PRY, "touch made");
    const terminal = runInTerminal(scene, "-i", PROMPT);
    await terminal.shows("Allow execution");
    expect([scene.results(), scene.box.sandbox.read("made")]).toEqual([[has(NOTE)], undefined]);
  });
});
