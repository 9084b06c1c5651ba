// Stands in for Cursor, which cannot be run here: it calls the installed lines with inputs from its documentation.
import { expect } from "vitest";
import { gate } from "./gate.js";
import { type Scratch, scratch } from "./scratch.js";

export const HOOKS = ".cursor/hooks.json";

export async function cursorStage(policy: object, box: Scratch = scratch()) {
  box.sandbox.writePolicy(policy);
  expect(await box.sayso("install", "cursor")).toMatchObject({ status: 0 });
  let calls = 0;
  const input = (event: string, fields: object) => ({
    conversation_id: "c1",
    generation_id: "g1",
    hook_event_name: event,
    cursor_version: "3.21.16",
    workspace_roots: [box.project],
    transcript_path: null,
    ...fields,
  });
  /** Runs a line, and gives what Cursor would read of it. */
  async function runLine(line: string, given: object) {
    const { status, stdout } = await box.start(["/bin/sh", "-c", line], JSON.stringify(given)).done;
    return stdout ? JSON.parse(stdout) : { status };
  }
  const fire = (event: string, fields: object = {}) =>
    runLine(JSON.parse(box.read(HOOKS)).hooks[event].at(-1).command, input(event, fields));
  const call = (tool_name: string, tool_input: object) => ({
    tool_name,
    tool_input,
    tool_use_id: `t${++calls}`,
    cwd: box.project,
  });
  const shell = (command: string) => call("Shell", { command, working_directory: box.project });
  return {
    box,
    daemon: gate(box),
    input,
    runLine,
    fire,
    call,
    shell,
    beforeTool: (command: string) => fire("preToolUse", shell(command)),
    beforeShell: (command: string, sandbox = false) =>
      fire("beforeShellExecution", { command, cwd: box.project, sandbox }),
    operator: async (method, path: string, body?) => (await box.sandbox.call("operator", method, path, body)).body,
  };
}

export const ALLOWED = { permission: "allow" };
export const deniedFor = (why: string) => ({
  permission: "deny",
  user_message: expect.stringContaining(why),
  agent_message: expect.stringContaining(why),
});
