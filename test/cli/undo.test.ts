import { join } from "node:path";
import { expect, test } from "vitest";
import { picture, snapshotBox } from "../snapshots/project.js";
import { needs } from "../support/needs.js";
import { SAYSO } from "../support/sandbox.js";
import { onTerminal } from "../support/terminal.js";
import { startUnprivileged, UNPRIVILEGED } from "../support/unprivileged.js";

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

test("--list shows each snapshot with its command, secrets masked", async () => {
  const box = snapshotBox();
  expect((await box.cli(["undo", "--list"])).stdout).toBe("There are no snapshots here.\n");
  const first = await box.command("touch a b c d");
  const second = await box.command("API_TOKEN=s3cr3t-value-1 true");
  const { stdout } = await box.cli(["undo", "--list"]);
  expect(stdout).toMatch(
    new RegExp(
      `${second.id} .*API_TOKEN.*\n +changed nothing\n  ${first.id} .*touch a b c d\n +changed a, b, c and 1 more\n`,
    ),
  );
  expect(stdout).toContain("such as .env, and are kept for 7 days");
  expect(stdout).not.toContain("s3cr3t");
});

test("paths are taken from where the person stands, and choose the last command that changed them", async () => {
  const box = snapshotBox("git init -q; mkdir -p src/deep; echo 1 | tee src/deep/a src/deep/b > c");
  await box.command("rm -r src/deep");
  await box.command("rm c");
  expect((await box.cli(["undo", "deep/a"], { cwd: join(box.project, "src") })).status).toBe(0);
  expect(["src/deep/a", "src/deep/b", "c"].map((name) => box.read(name))).toEqual(["1\n", undefined, undefined]);
  const mistyped = await box.cli(["undo", "zzzzzz"]);
  expect([mistyped.status, mistyped.stderr]).toEqual([
    1,
    expect.stringContaining("zzzzzz is neither a snapshot's id nor"),
  ]);
});

test("it finds a command that ran in a nested repository, and none of another project", async () => {
  const box = snapshotBox("git init -q; git init -q lib; echo 1 > lib/a; mkdir ../other");
  await box.command("rm a", join(box.project, "lib"));
  await box.command("touch made", join(box.root, "other"));
  await box.cli(["undo"]);
  expect([box.read("lib/a"), box.read("../other/made")]).toEqual(["1\n", ""]);
  expect((await box.cli(["undo"], { cwd: box.home })).status).toBe(1);
});

test("it names what a person changed afterwards, leaves it, and fails", async () => {
  const box = snapshotBox("echo 1 | tee a b > c");
  const { id = "" } = await box.command("echo agent | tee a > b");
  box.sh("echo person | tee a > c");
  const { status, stdout } = await box.cli(["undo"]);
  expect([status, box.sh("cat a b c")]).toEqual([1, "person\n1\nperson\n"]);
  expect(stdout).toContain("leave    a: it was changed again afterwards; --force overwrites it");
  await box.cli(["undo", id, "--all"]);
  expect(box.sh("cat a b c")).toBe("1\n1\n1\n");
});

test("it warns where a command was not seen to end", async () => {
  const box = snapshotBox("echo 1 > a");
  const { id } = await box.begin("rm a");
  box.sh("rm a");
  expect((await box.cli(["undo"])).stdout).toContain(`sayso did not see ${id} end, so some of these may be your own`);
  expect(box.read("a")).toBe("1\n");
});

test("at a terminal it asks first, and stops if the files change while it waits", needs("script"), async () => {
  const box = snapshotBox("echo 1 > a");
  await box.command("echo 2 > a");
  const terminal = onTerminal(`sh -c 'cd ${box.project}; exec ${process.execPath} ${SAYSO} undo'`, box.env);
  await terminal.see(/revert {3}a[\s\S]*Go ahead\?/);
  box.sh("echo person > a");
  terminal.type("y");
  await terminal.done;
  expect([terminal.screen(), box.read("a")]).toEqual([expect.stringContaining("changed meanwhile"), "person\n"]);
});

test("it works in directories that are read-only, and asks for force where it cannot read", UNPRIVILEGED, async () => {
  const box = snapshotBox("mkdir closed barred; echo 1 | tee closed/a > barred/b; chmod 555 closed");
  const before = picture(box.project);
  const { id = "" } = await box.begin("spoil");
  box.sh("chmod 755 closed; mv closed/a closed/b; chmod 555 closed; chmod 000 barred");
  expect((await startUnprivileged(box, ["undo"]).done).stdout).toContain("leave    barred: no snapshot can hold");
  expect((await startUnprivileged(box, ["undo", id, "--force"]).done).stderr).toBe("");
  expect(picture(box.project)).toEqual(before);
  box.sh("chmod 755 closed");
});
