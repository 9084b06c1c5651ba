import { readdirSync } from "node:fs";
import { describe, expect } from "vitest";
import { test } from "../support/fixtures.js";
import { needs } from "../support/needs.js";
import { SAYSO } from "../support/sandbox.js";
import { onTerminal } from "../support/terminal.js";

const start = (box, verb) =>
  onTerminal(`'${process.execPath}' '${SAYSO}' ${verb}`, { ...box.env, TMPDIR: box.project });

describe.concurrent("at a terminal", needs("script"), () => {
  test("the daemon shows cards and takes /approve lines", async ({ box, onTestFinished }) => {
    const terminal = start(box, "serve");
    onTestFinished(() => void terminal.child.kill());
    await terminal.see(/ready/);
    const run = box.start(["run", "-c", "echo hello"]);
    const [, id] = await terminal.see(/\$ echo hello.*\/approve (\w{6}) once/s);
    terminal.type("always\n");
    await terminal.see(/Nothing was decided/);
    terminal.type(`/approve ${id} always\n`);
    expect(await run.done).toMatchObject({ status: 0, stdout: "hello\n" });
    await terminal.see(/Allowed always by/);
    await box.call("agent", "POST", "/v1/sessions", { session: "first", cwd: box.project, event: "started" });
    terminal.type("/pause\n/approve say use staging\n");
    await terminal.see(/Paused.*Not delivered yet.*use staging/s);
    terminal.type("\x03");
    expect(await terminal.done).toBe(0);
  });

  test("the demo lets the user answer", async ({ box, onTestFinished }) => {
    const terminal = start(box, "demo");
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
  expect(stdout.match(/ · expires /g)).toHaveLength(2);
  expect([readdirSync(box.project), readdirSync(box.home)]).toEqual([[], []]);
});
