// Cursor's own hook, through the lines that `sayso install` writes. Cursor itself has never been run.
import { expect, test } from "vitest";
import { ALLOWED, cursorStage, deniedFor } from "./cursor-stage.js";

test("a command gets one card for its two events, and one approval runs it once", async () => {
  const { box, daemon, fire, call, beforeTool, beforeShell } = await cursorStage({
    agents: { "*": { denylist: [{ writes: "/**/locked", reason: "off limits" }] } },
  });
  expect(await beforeTool("make")).toEqual(deniedFor("sayso serve"));
  await daemon.start();
  const [asked] = await Promise.all([beforeTool("make"), daemon.decide("allow-once")]);
  expect([asked, await beforeShell("make")]).toEqual([ALLOWED, ALLOWED]);

  const again = beforeShell("make");
  expect(await daemon.request()).toMatchObject({ agent: "cursor", session: "c1", command: "make", cwd: box.project });
  await daemon.decide("deny", "not twice");
  const write = (name: string) => fire("preToolUse", call("Write", { file_path: name, content: "" }));
  expect(await Promise.all([again, write("a"), write("locked")])).toEqual([
    deniedFor("not twice"),
    {},
    deniedFor("off limits"),
  ]);
});
