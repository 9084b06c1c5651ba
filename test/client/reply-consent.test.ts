import { join } from "node:path";
import { expect } from "vitest";
import { whyNoReplies } from "../../src/client/reply-consent.js";
import { test } from "../support/fixtures.js";

test("a hub's machine takes replies only if the top of its config says so", ({ box }) => {
  const places = { stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") };
  expect(whyNoReplies(places)).toBeUndefined();
  box.writeState("hub.json", {});
  expect(whyNoReplies(places)).toContain('set "replies": true');
  const takes = (config: unknown) => box.writeConfig(config) && whyNoReplies(places) === undefined;
  const saved = '\ufeff{\r\n  // from my phone\r\n  "_a": "//,}", "replies": true,\r\n}';
  expect([saved, Buffer.from(saved, "utf16le")].map(takes)).toEqual([true, true]);
  const others = ['{ /* "replies": true */ }', { _was: { replies: true } }, { replies: "true" }, '{"replies": true'];
  expect(others.filter(takes)).toEqual([]);
});
