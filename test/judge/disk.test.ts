import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { SaysoError } from "../../src/base/error.js";
import { evaluate } from "../../src/judge/evaluate.js";
import { fingerprint } from "../../src/judge/fingerprint.js";
import { Policy } from "../../src/policy/policy.js";
import { test as withBox } from "../support/fixtures.js";
import { SAYSO } from "../support/sandbox.js";
import { NOW, Project } from "./project.js";

const project = new Project();
afterAll(() => project.remove());

/** Judges under one compiled policy, as the daemon does. */
function judgeWith(block: object, host = project.host) {
  const policy = new Policy({ agents: { main: block } });
  return (command: string) =>
    evaluate(policy, project.subject(command), { host, stateDir: project.stateDir, now: NOW }).verdict;
}

function point(link: string, target: string) {
  mkdirSync(join(project.home, target), { recursive: true });
  rmSync(join(project.home, link), { force: true });
  symlinkSync(target, join(project.home, link));
}

describe("a rule's path leads where it leads now", () => {
  test("a deny rule follows a link that is repointed, or made later", () => {
    point("current", "v1");
    const verdict = judgeWith({ security: "full", denylist: [{ writes: "~/current/**" }, { writes: "~/next/**" }] });
    expect([verdict("touch ~/v1/f"), verdict("touch ~/v2/f"), verdict("touch ~/v3/f")]).toEqual([
      "deny",
      "allow",
      "allow",
    ]);
    point("current", "v2");
    expect([verdict("touch ~/v1/f"), verdict("touch ~/current/f")]).toEqual(["allow", "deny"]);
    point("next", "v3");
    expect(verdict("touch ~/v3/f")).toBe("deny");
  });

  test("so does an allow rule", () => {
    point("live", "a1");
    const verdict = judgeWith({ allowlist: ["touch", { writes: "~/live/**" }, { writes: "~/later/**" }] });
    expect(verdict("touch ~/a1/f")).toBe("allow");
    point("live", "a2");
    expect([verdict("touch ~/a1/f"), verdict("touch ~/live/f")]).toEqual(["ask", "allow"]);
    point("later", "a3");
    expect(verdict("touch ~/later/f")).toBe("allow");
  });
});

describe("a failed read is no fact", () => {
  const failing = (path: string, error: Error = new SaysoError("disk_unreadable", "EPERM")) => ({
    ...project.host,
    inspect(asked: string) {
      if (asked === path) throw error;
      return project.host.inspect(asked);
    },
  });

  test("a command whose paths cannot be read gets no verdict and no fingerprint", () => {
    const host = failing(join(project.cwd, "out"));
    expect(() => judgeWith({ security: "full" }, host)("touch out/f")).toThrow("EPERM");
    expect(() => fingerprint(project.subject("touch out/f"), host)).toThrow("EPERM");
  });

  test("a deny rule whose path cannot be read could match any write", () => {
    const verdict = judgeWith(
      { security: "full", denylist: [{ writes: "~/private/**" }] },
      failing(join(project.home, "private")),
    );
    expect([verdict("touch f"), verdict("ls")]).toEqual(["ask", "allow"]);
  });

  test("a programming error is not taken for an involved command", () => {
    expect(() => judgeWith({}, failing(join(project.cwd, "f"), new TypeError("a bug")))("touch f")).toThrow("a bug");
  });

  test("a link is found among thousands of entries", () => {
    const crowd = join(project.cwd, "crowd");
    mkdirSync(crowd);
    for (let n = 0; n < 3000; n++) writeFileSync(join(crowd, `file${n}`), "");
    const doors = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    for (const door of doors) symlinkSync(project.stateDir, join(crowd, `${door}door`));
    const verdict = judgeWith({ allowlist: ["cat"] });
    expect(doors.map((door) => verdict(`cat crowd/${door}*/*`))).toEqual(doors.map(() => "ask"));
  });

  withBox("out of descriptors, the cause is given and nothing is allowed", async ({ box }) => {
    box.writePolicy({ agents: { main: { allowlist: ["cat"] } } });
    // The preload uses up every descriptor just before a directory is listed.
    const preload = join(box.root, "exhaust.cjs");
    writeFileSync(
      preload,
      `const fs = require("node:fs");
      const { opendirSync } = fs;
      fs.opendirSync = (...args) => {
        try { for (;;) fs.openSync("/dev/null"); } catch {}
        return opendirSync(...args);
      };
      require("node:module").syncBuiltinESMExports();`,
    );
    const line = `ulimit -n 256; exec "$0" -r ${preload} ${SAYSO} check 'cat */*'`;
    const { status, stdout, stderr } = spawnSync("bash", ["-c", line, process.execPath], {
      cwd: box.project,
      env: box.env,
      encoding: "utf8",
    });
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toContain("EMFILE");
  });
});
