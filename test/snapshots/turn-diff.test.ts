import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DIFF_MAX_CHARS, DIFF_MAX_FILES, type TurnDiff } from "../../src/protocol/sessions.js";
import { markTurn } from "../../src/snapshots/standing.js";
import { type TurnDiffQuery, turnDiff } from "../../src/snapshots/turn-diff.js";
import { snapshotBox } from "./project.js";

function session(setUp: string) {
  const box = snapshotBox(setUp);
  const owner = { agent: "main", session: "s" };
  const places = { stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") };
  return {
    box,
    prompt: () => markTurn(box.stateDir, owner),
    diff: (query: Partial<TurnDiffQuery> = {}) =>
      turnDiff(places, { ...owner, cwd: box.project, ...query }) as Promise<TurnDiff>,
    async run(script: string, session = "s") {
      const step = await box.begin(script, { session });
      box.sh(script);
      await step.end();
    },
  };
}

test("gives the latest turn's changes, without those of the person or of another session", async () => {
  const { box, prompt, diff, run } = session("seq 20 > a; echo old > gone");
  await run("echo earlier > earlier");
  prompt();
  await run("sed -i s/^1$/one/ a; rm gone; echo x > brief; mkdir d; printf '\\0' > d/é.bin");
  box.sh("sed -i s/^10$/mine/ a; echo mine > mine");
  await run("echo theirs > theirs", "other");
  await run("sed -i s/^20$/twenty/ a; rm brief");

  const files = [
    { path: "a", change: "changed", added: 2, removed: 2 },
    { path: "d/é.bin", change: "added" },
    { path: "gone", change: "deleted", added: 0, removed: 1 },
  ];
  expect(await diff({ onlyFiles: true })).toEqual({ files, patch: "" });
  const { patch } = await diff();
  expect(patch.match(/^[+-]\w+/gm)).toEqual(["-1", "+one", "-20", "+twenty", "-old"]);
  expect(patch).toContain("diff --git a/gone b/gone\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n");
  const input = JSON.stringify({
    hook_event_name: "UserPromptSubmit",
    session_id: "s",
    cwd: box.project,
    prompt: "hi",
  });
  await box.cli(["hook", "claude-code", "--agent", "main", "--report"], { input });
  expect(await diff()).toEqual({ files: [], patch: "" });
});

test("shows no credential, and runs nothing that the project names", async () => {
  const { box, diff, run } = session(`git init -q; echo '* diff=x' > .gitattributes; echo A=hunter1 > .env
    git config diff.x.textconv "touch $PWD/ran"; git config diff.external "touch $PWD/ran"; echo hunter3 > id_rsa
    echo hunter6 > .netrc`);
  await run(`echo B=hunter2 >> .env; mv id_rsa moved.txt; cp .netrc copy; echo 'use ghp_${"hunter4".repeat(5)} here' > code.js
    printf -- '-----BEGIN RSA PRIVATE KEY-----\\nhunter5\\n' > notes`);
  const { files, patch } = await diff();
  expect(files.map(({ path }) => path)).toEqual([".env", "code.js", "copy", "id_rsa", "moved.txt", "notes"]);
  expect(patch).toContain("+use *** here");
  expect(patch).not.toContain("hunter");
  expect(existsSync(join(box.project, "ran"))).toBe(false);
});

test("keeps to its limits, and a long file crowds out no other", async () => {
  const { diff, run } = session("");
  await run("seq 150000 > a-lock; for i in {100..310}; do echo line$i > f$i; done");
  const { files, moreFiles, patch, isCut } = await diff();
  expect([files.length, moreFiles, isCut]).toEqual([DIFF_MAX_FILES, 12, true]);
  expect(patch.length).toBeLessThanOrEqual(DIFF_MAX_CHARS);
  expect(patch).toMatch(/\+line298\n[\s\S]*\+\d+\n$/);
});

test("says why there is none", async () => {
  const { box, diff, run } = session("");
  expect(await diff()).toEqual({ unavailable: "no snapshot has been taken for this session" });
  expect(await diff({ cwd: "/" })).toEqual({ unavailable: "it does not work in a project" });
  await run("echo a > a");
  box.sh("rm -f snapshots/projects/*/git/objects/pack/*", box.stateDir);
  expect(await diff()).toEqual({ unavailable: expect.stringContaining("could not be read") });
  box.sh(`echo '{"snapshots": false}' > config.json`, box.stateDir);
  expect(await diff()).toEqual({ unavailable: "snapshots are turned off" });
});

test("masks a secret at the start of a removed line, and shows no part of one from outside a hunk", async () => {
  const { diff, run } = session(`printf 'ghp_${"hunter1".repeat(5)}\\npassword: hunter2\\n' > gone
    { echo 'url = postgres://app:${"hunter3".repeat(12)}@db'; seq 9; } > cut
    printf -- '-----BEGIN PRIVATE KEY-----\\n1\\n2\\nhunter4\\n-----END PRIVATE KEY-----\\n' > key-tail`);
  await run("rm gone; echo 10 >> cut; echo more >> key-tail");
  const { patch } = await diff();
  expect(patch).toContain("\n-***\n-password: ***\n");
  expect(patch).toContain("\n@@ -8,3 +8,4 @@\n 7\n");
  expect(patch).not.toContain("hunter");
});
