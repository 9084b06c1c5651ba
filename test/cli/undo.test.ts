import { join } from "node:path";
import { expect, test } from "vitest";
import { picture, snapshotBox } from "../snapshots/project.js";

const timeless = (text: string) => text.replace(/\d+ seconds? ago +/g, "just now  ");

test("it says what it will change, passes over commands that changed nothing, and can be undone", async () => {
  const box = snapshotBox("echo 1 | tee a b > run; chmod 755 run");
  const before = picture(box.project);
  const { id } = await box.command("rm a; echo 2 > b; chmod 600 run; mkdir new; touch new/$'x\\e[2J'");
  await box.command("mkdir node_modules");
  const after = picture(box.project);

  const dry = await box.cli(["undo", "--dry-run"]);
  expect(timeless(dry.stdout)).toBe(`In ${box.project}, back to before:
  ${id}  just now  main: rm a; echo 2 > b; chmod 600 run; mkdir new; touch new/$'x\\e[2J'

  restore  a
  revert   b
  remove   new/
  remove   new/x⟨U+001B⟩[2J
  revert   run (mode 600 to 755)
  leave    node_modules: it is new, but snapshots leave it out, so delete it yourself

This was a dry run, so nothing was changed.
`);
  expect(picture(box.project)).toEqual(after);

  const done = await box.cli(["undo"]);
  expect([done.status, picture(box.project)]).toEqual([0, { ...before, "/node_modules": after["/node_modules"] }]);
  const [, own] = /Put back 5 paths\. To take that back: sayso undo (\w+)/.exec(done.stdout) ?? [];
  await box.cli(["undo", own]);
  expect(picture(box.project)).toEqual(after);
});

test("paths are taken from where the person stands, and choose the last command that changed them", async () => {
  const box = snapshotBox("git init -q; mkdir -p src/deep; echo 1 | tee src/deep/a src/deep/b > c");
  await box.command("rm -r src/deep");
  await box.command("rm c");
  expect((await box.cli(["undo", "deep/a"], { cwd: join(box.project, "src") })).status).toBe(0);
  expect(["src/deep/a", "src/deep/b", "c"].map((name) => box.read(name))).toEqual(["1\n", undefined, undefined]);
  const mistyped = await box.cli(["undo", "zzzzzz", "c"]);
  expect([mistyped.status, mistyped.stderr, box.read("c")]).toEqual([
    1,
    expect.stringContaining("zzzzzz is neither a snapshot's id nor"),
    undefined,
  ]);
});
