import { join } from "node:path";
import { expect, test } from "vitest";
import { areTurnedOff } from "../../src/snapshots/standing.js";
import { snapshotBox } from "./project.js";

test.each([
  ['{"snapshots": false}', true],
  ['\ufeff{ // "snapshots": true\r\n "a": "//x,}", /* c */ "snapshots": false, // why\r\n}', true],
  [Buffer.from('\ufeff{"snapshots": false}', "utf16le"), true],
  ['{"snapshots": false', true],
  ['{ // "snapshots": false\n}', false],
  ['{"snapshots": true,, }', false],
  ['{"//": "or \\"snapshots\\": false"}', false],
  ["", false],
])("the setting in %j turns snapshots off: %s", (config, isOff) => {
  const box = snapshotBox();
  box.writeConfig(config);
  expect(areTurnedOff({ stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") })).toBe(isOff);
});
