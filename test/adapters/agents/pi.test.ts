// What the hook makes of pi's reads.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Payload } from "../../../adapters/agents/hook/payload.js";
import { requestFor } from "../../../adapters/agents/pi/tools.js";
import { scratch } from "./scratch.js";

function reading() {
  const box = scratch();
  vi.stubEnv("HOME", box.home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const requestOf = (path: string, tool_name = "read", cwd = box.project) =>
    requestFor(Payload.parse(JSON.stringify({ session_id: "s", cwd, tool_name, tool_input: { path } })));
  return { box, requestOf };
}

test("a read in the project is only screened, unless it is of a credential or leads out", () => {
  const { box, requestOf } = reading();
  symlinkSync(box.home, join(box.project, "home"));
  const screened = ["app.sh", "@docs/none.md", ".env.example"];
  const judged = [".env", "keys/id_rsa", "../diary", "~/diary", "home/diary"];
  expect([...screened, ...judged].filter((path) => requestOf(path).screen)).toEqual(screened);
  expect(["ls", "find", "grep"].filter((tool) => requestOf(".", tool).screen)).toEqual(["ls", "find"]);
  expect([box.home, join(box.home, ".aws")].filter((cwd) => requestOf("notes", "read", cwd).screen)).toEqual([]);
});

test.each([
  ["it's", "it\u2019s"],
  ["caf\u00e9", "cafe\u0301"],
  ["9.00 AM.png", "9.00\u202fAM.png"],
])("a read of %s, which is missing, is judged as one of the file that pi opens in its place", (typed, found) => {
  const { box, requestOf } = reading();
  box.write("diary", "private");
  symlinkSync(join(box.home, "diary"), join(box.project, found));
  const { action, screen } = requestOf(typed);
  // A Mac's disk takes both spellings of an accent for the same name.
  expect(["path" in action && action.path.normalize(), screen]).toEqual([join(box.project, found).normalize(), false]);
});
