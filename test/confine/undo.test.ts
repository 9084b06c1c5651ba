import { expect } from "vitest";
import { confines, test } from "./stage.js";

test("a confined command can be undone, and cannot see its snapshots", confines(), async ({ box }) => {
  box.put("a", "1\n");
  box.put("clean.sh", `#!/bin/sh\nrm a; ls ${box.stateDir}/snapshots/projects || echo hidden`, 0o755);
  box.writePolicy({ agents: { main: { allowlist: [{ pattern: `${box.project}/clean.sh`, confined: true }] } } });
  await box.serve();
  expect([(await box.cli(["run", "-c", "./clean.sh"])).stdout, box.read("a")]).toEqual(["hidden\n", undefined]);
  await box.cli(["undo"]);
  expect(box.read("a")).toBe("1\n");
});
