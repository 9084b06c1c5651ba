// The installed hook lines, called as an agent would call them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type AgentName, recorded, SETTINGS } from "../adapters/agents/recorded.js";
import { snapshotBox } from "./project.js";

async function hooked(agent: AgentName, setUp: string) {
  const box = snapshotBox(setUp);
  await box.writePolicy({ defaults: { security: "full" } }).cli(["install", agent]);
  await box.serve();
  const { hooks } = JSON.parse(readFileSync(join(box.home, SETTINGS[agent]), "utf8"));
  const call = (event: string, fields = {}, env = {}) => {
    const input = recorded(agent, { hook_event_name: event, cwd: box.project, ...fields });
    return box.spawn("/bin/sh", ["-c", hooks[event][0].hooks[0].command], { input, env }).done;
  };
  return { box, call };
}

const shell = (command: string, tool_use_id = command) => ({ tool_input: { command }, tool_use_id });

test.each([
  ["claude-code", "PreToolUse", "PostToolUseFailure"],
  ["gemini", "BeforeTool", "AfterTool"],
] as const)(
  "%s: the event after a command tells its changes from a person's, and after a look starts no Node",
  async (agent, before, after) => {
    const { box, call } = await hooked(
      agent,
      "echo 1 > ran.txt; echo 'process.stdout.write(\"started\")' > ../tell.cjs",
    );
    const telling = { NODE_OPTIONS: `--require ${box.root}/tell.cjs` };
    await call(before, shell("ls"));
    expect(await call(after, shell("ls"), telling)).toMatchObject({ status: 0, stdout: "" });
    await call(before);
    box.sh("rm ran.txt");
    expect(await call(after, {}, telling)).toMatchObject({ status: 0, stdout: "started" });
    box.sh("touch mine");
    await box.undo();
    expect([box.read("ran.txt"), box.read("mine")]).toEqual(["1\n", ""]);
  },
);

test("without that event, as in the last release's settings, a turn's end does it for each command and edit", async () => {
  const { box, call } = await hooked("claude-code", "echo 1 | tee a b > c");
  const write = (name: string) => ({
    tool_name: "Write",
    tool_input: { file_path: join(box.project, name), content: "2" },
    tool_use_id: name,
  });
  await call("PreToolUse", shell("rm a"));
  box.sh("rm a");
  // These two run side by side.
  await call("PreToolUse", write("b"));
  await call("PreToolUse", write("c"));
  box.sh("echo 2 | tee b > c; touch during");
  await call("Stop");
  box.sh("touch later");
  const { stdout } = await box.cli(["undo", "--list"]);
  expect(stdout.match(/(claude-code:|changed) .*/g)).toEqual([
    ...["claude-code: edit c", "changed c", "claude-code: edit b", "changed b", "claude-code: rm a", "changed a"],
  ]);
  expect(box.steps().filter(({ after }) => !after)).toEqual([]);
});

test("a command that was interrupted is not given what a person changes before the next turn ends", async () => {
  const { box, call } = await hooked("claude-code", "truncate -s 101M film");
  expect(JSON.parse((await call("PreToolUse")).stdout).systemMessage).toContain("leave out film (too large)");
  await call("UserPromptSubmit");
  await call("Stop");
  expect(box.steps()).toMatchObject([{ label: "touch ran.txt" }]);
  expect(box.steps()[0].after).toBeUndefined();
});
