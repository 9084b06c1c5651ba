import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { describe, expect } from "vitest";
import { test } from "../support/fixtures.js";
import { SAYSO } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";

/** The CLI on a real pseudo-terminal, which script(1) provides. */
function onTerminal(box, verb) {
  const command = `exec '${process.execPath}' '${SAYSO}' ${verb}`;
  const args =
    process.platform === "darwin" ? ["-q", "/dev/null", "sh", "-c", command] : ["-qec", command, "/dev/null"];
  const child = spawn("script", args, { env: { ...box.env, TMPDIR: box.project, NO_COLOR: "1" } });
  let screen = "";
  child.stdout.on("data", (text) => {
    screen += text;
  });
  return {
    child,
    done: new Promise((resolve) => child.on("close", resolve)),
    see: (pattern) => waitFor(() => pattern.exec(screen)),
    type: (text) => child.stdin.write(text),
  };
}

describe.concurrent("at a terminal", () => {
  test("the daemon shows cards and takes /approve lines", async ({ box, onTestFinished }) => {
    const terminal = onTerminal(box, "serve");
    onTestFinished(() => void terminal.child.kill());
    await terminal.see(/ready/);
    const run = box.start(["run", "-c", "echo hello"]);
    const [, id] = await terminal.see(/\$ echo hello.*\/approve (\w{6}) once/s);
    terminal.type("always\n");
    await terminal.see(/Nothing was decided/);
    terminal.type(`/approve ${id} always\n`);
    expect(await run.done).toMatchObject({ status: 0, stdout: "hello\n" });
    await terminal.see(/Allowed always by/);
    terminal.type("\x03");
    expect(await terminal.done).toBe(0);
  });

  test("the demo lets the user answer", async ({ box, onTestFinished }) => {
    const terminal = onTerminal(box, "demo");
    onTestFinished(() => void terminal.child.kill());
    await terminal.see(/Try: always/);
    terminal.type("always\n");
    await terminal.see(/Try: deny/);
    terminal.type("deny mine\n");
    await terminal.see(/Their reason: mine.*still there.*sayso init/s);
    expect(await terminal.done).toBe(0);
  });
});

test("with no terminal the demo answers itself, says so, and leaves nothing behind", async ({ box }) => {
  const { status, stdout } = await box.cli(["demo"], { env: { TMPDIR: box.project } });
  expect(status).toBe(0);
  expect(stdout).toMatch(/answers them itself.*Allowed always.*\$ ls -a.*Denied.*still there.*sayso init/s);
  expect(stdout.match(/Why it asks/g)).toHaveLength(2);
  expect([readdirSync(box.project), readdirSync(box.home)]).toEqual([[], []]);
});
