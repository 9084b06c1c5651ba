import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { picture, snapshotBox } from "../snapshots/project.js";
import { needs } from "../support/needs.js";
import { SAYSO } from "../support/sandbox.js";
import { onTerminal } from "../support/terminal.js";
import { startUnprivileged, UNPRIVILEGED } from "../support/unprivileged.js";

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

test("it finds a command that ran in a nested repository, and none of another project", async () => {
  const box = snapshotBox("git init -q; git init -q lib; echo 1 > lib/a; mkdir ../other");
  await box.command("rm a", join(box.project, "lib"));
  await box.command("touch made", join(box.root, "other"));
  await box.cli(["undo"]);
  expect([box.read("lib/a"), box.read("../other/made")]).toEqual(["1\n", ""]);
  expect((await box.cli(["undo"], { cwd: box.home })).status).toBe(1);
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

test("a command in two projects, one inside the other, is undone in one go, and so is that undo", async () => {
  const box = snapshotBox("git init -q; git init -q lib; git init -q ../other; echo 1 | tee a lib/b > ../other/c");
  const projects = [join(box.project, "lib"), box.project, join(box.root, "other")];
  const step = await box.begin("rm", { changes: { projects } });
  box.sh("rm a lib/b ../other/c");
  await step.end();
  const contents = () => ["a", "lib/b", "../other/c"].map((name) => box.read(name));
  const { status, stdout } = await box.cli(["undo", step.id ?? ""]);
  expect([status, stdout.match(/restore .*/g)?.length, contents()]).toEqual([0, 3, ["1\n", "1\n", "1\n"]]);
  expect((await box.cli(["undo", step.id ?? ""])).stderr).toContain("there is nothing to put back");
  await box.cli(["undo", /sayso undo (\w+)/.exec(stdout)?.[1] ?? ""]);
  expect(contents()).toEqual([undefined, undefined, undefined]);
});

test("a project that a command deleted comes back from the shell that still stands in it", async () => {
  const box = snapshotBox("echo 1 > a");
  const step = await box.begin("rm -r");
  box.sh(`rm -r ${box.project}; ${process.execPath} ${SAYSO} undo`);
  await step.end();
  expect(box.read("a")).toBe("1\n");
});

test("nothing is put where a project was before it was moved, and the person is told what to do", async () => {
  const box = snapshotBox("echo 1 | tee a > b");
  const { id = "" } = await box.command("rm a");
  const cwd = `${box.project}-moved`;
  box.sh(`mv ${box.project} ${cwd}`);
  for (const words of [[], [id]]) expect((await box.cli(["undo", ...words], { cwd })).stderr).toContain("move it back");
  expect(existsSync(box.project)).toBe(false);
});
