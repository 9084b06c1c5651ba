import { cpSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { SAYSO } from "../scratch.js";
import { PROMPT, stage } from "./stage.js";

test("Claude Code is told the way out when sayso is down or has moved, and works again once it is taken out", async () => {
  const { box, headless, told, runs, run } = await stage("claude-code");
  await headless().done;
  expect([runs(), told()]).toEqual([0, expect.stringMatching(/^.*sayso serve.*sayso uninstall.*\n?$/)]);

  const copy = join(box.root, "package");
  cpSync(dirname(SAYSO[1]), join(copy, "dist"), { recursive: true });
  cpSync(join(SAYSO[1], "../../package.json"), join(copy, "package.json"));
  symlinkSync(join(SAYSO[1], "../../node_modules"), join(copy, "node_modules"));
  await box.start([SAYSO[0], join(copy, "dist/sayso.cjs"), "install", "claude-code"], "").done;
  renameSync(copy, `${copy}-moved`);
  const { stdout, stderr } = await headless().done;
  expect([runs(), told()]).toEqual([0, expect.stringMatching(/^.*moved, removed or killed.*sayso uninstall\)\.\n?$/)]);
  expect(stdout + stderr).not.toContain("MODULE_NOT_FOUND");

  expect((await box.sayso("uninstall")).status).toBe(0);
  await run("-p", PROMPT, "--allowedTools", "Bash").done;
  expect(runs()).toBe(1);
});
