import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { DAY } from "../../src/base/duration.js";
import { LIMITS } from "../../src/snapshots/limits.js";
import { prune, sweep } from "../../src/snapshots/prune.js";
import { areTurnedOff, troubleAt } from "../../src/snapshots/standing.js";
import { picture, type SnapshotBox, snapshotBox } from "./project.js";

function lower(limits: Partial<typeof LIMITS>) {
  const usual = { ...LIMITS };
  Object.assign(LIMITS, limits);
  onTestFinished(() => void Object.assign(LIMITS, usual));
}

const placesOf = ({ stateDir }: SnapshotBox) => ({ stateDir, configFile: join(stateDir, "config.json") });
const stored = (box: SnapshotBox) => box.sh("git --git-dir=git cat-file --batch-all-objects --batch", box.store.folder);

describe("a damaged store", () => {
  test.each([
    ["what was last seen", "echo junk > seen"],
    ["the repository's own files", "echo junk | tee git/HEAD > git/config; rmdir git/refs/* git/refs || true"],
    ["the packs' indexes", "for file in git/objects/pack/*.idx; do rm $file; echo junk > $file; done"],
    ["another step", "echo junk > steps/1-aaaaaa.json"],
  ])("loses no snapshot by damage to %s", async (_, damage) => {
    const box = snapshotBox("echo one > a");
    const { id } = await box.command("rm a");
    box.sh(damage, box.store.folder);
    expect((await box.command("touch b")).notice).toBeUndefined();
    await box.undo(id);
    expect(box.sh("ls; cat a")).toBe("a\none\n");
  });

  test("restores nothing wrong from a spoilt pack, keeps what is whole in it, and takes whole snapshots again", async () => {
    const box = snapshotBox("head -c 9000 /dev/urandom > spoilt; echo whole > whole");
    const content = readFileSync(join(box.project, "spoilt"));
    const first = await box.command("mv spoilt ..");
    const second = await box.command("rm whole");
    const packs = join(box.store.folder, "git/objects/pack");
    for (const file of readdirSync(packs).map((name) => join(packs, name))) {
      const bytes = readFileSync(file);
      const at = bytes.indexOf(content.subarray(4000, 4020));
      if (at < 0) continue;
      box.sh(`chmod u+w ${file}`);
      writeFileSync(file, bytes.fill(0, at, at + 20));
    }

    await expect(box.undo(first.id)).rejects.toThrow(/is damaged .* so nothing was undone/);
    expect(readdirSync(box.project)).toEqual([]);
    await box.undo(second.id);
    expect(box.read("whole")).toBe("whole\n");
    box.sh("mv ../spoilt .");
    const before = picture(box.project);
    await box.command("rm spoilt whole");
    await box.store.repack();
    await box.undo();
    expect(picture(box.project)).toEqual(before);
  });

  test("does not rely on objects that are gone", async () => {
    const box = snapshotBox("echo one > a");
    await box.command("true");
    box.sh("rm -r git/objects", box.store.folder);
    await box.command("rm a");
    await box.undo();
    expect(box.read("a")).toBe("one\n");
  });
});

describe("past the size limit", () => {
  test("a project gets no snapshots, the user is told once, and posts say so until it has shrunk", async () => {
    lower({ retryMs: 0 });
    const box = snapshotBox("truncate -s 90M 1 2 3 4 5 6; mkdir own; git init -q own");
    const told = await box.command("true");
    expect([told.id, told.notice]).toEqual([undefined, expect.stringContaining("its files take over 500 MB")]);
    expect((await box.command("true")).notice).toBeUndefined();
    expect([box.project, join(box.project, "own")].map((cwd) => !troubleAt(box.stateDir, cwd))).toEqual([false, true]);
    box.sh("rm 1 2 3 4 5 6");
    expect((await box.command("true")).id).toBeDefined();
    expect(!troubleAt(box.stateDir, box.project)).toBe(true);
  });

  test("the command that took the project there can still be undone", async () => {
    const box = snapshotBox("echo one > a");
    await box.command("rm a; mkdir big; cd big; truncate -s 90M 1 2 3 4 5 6");
    expect((await box.undo()).left).toEqual({ big: "made" });
    expect(box.read("a")).toBe("one\n");
  });

  test("a FIFO that git would wait on for ever does not keep a command from being undone", async () => {
    lower({ listingMs: 100 });
    const box = snapshotBox("echo one > a");
    await box.command("rm a; mkfifo .gitignore");
    await box.undo();
    expect(box.read("a")).toBe("one\n");
  });

  test("a snapshot that git never finishes is given up", async () => {
    const box = snapshotBox("mkfifo .gitignore");
    expect((await box.begin("true", { by: Date.now() + 200 })).notice).toContain("took too long");
  });
});

describe("pruning", () => {
  const age = (box: SnapshotBox, count: number) => {
    const steps = box.steps().map((step, index) => (index < count ? { ...step, at: step.at - 8 * DAY } : step));
    for (const step of steps) box.store.steps.save(step);
    box.store.steps.keepOnly(steps);
    utimesSync(join(box.stateDir, "snapshots/swept"), 0, 0);
  };

  test("deletes old content from the disk, and in the end the project's whole store", async () => {
    const box = snapshotBox("echo old-secret > .env");
    await box.command("echo new-secret > .env");
    await box.command("rm .env");
    expect(stored(box)).toContain("old-secret");
    age(box, 1);
    await sweep(box.stateDir);
    expect([box.steps().length, stored(box).includes("old-secret")]).toEqual([1, false]);
    await box.undo();
    expect(box.read(".env")).toBe("new-secret\n");
    age(box, 2);
    await sweep(box.stateDir);
    expect(existsSync(box.store.folder)).toBe(false);
  });

  test("drops the oldest steps of a store that is too large", async () => {
    lower({ storeBytes: 350_000 });
    const box = snapshotBox();
    for (let round = 0; round < 6; round++) await box.command("head -c 100000 /dev/urandom > a");
    await prune(box.store);
    expect(box.store.objects.bytes).toBeLessThan(350_000);
    expect((await box.undo()).left).toEqual({});
  });

  test("drops the project that was used longest ago when all of them together are too large", async () => {
    lower({ allStoresBytes: 150_000 });
    const box = snapshotBox("mkdir ../newer");
    for (const root of [box.project, join(box.root, "newer")])
      await box.command("head -c 100000 /dev/urandom > a", root);
    age(box, 0);
    await sweep(box.stateDir);
    expect([box.steps().length, box.steps(join(box.root, "newer")).length]).toEqual([0, 1]);
  });
});

test.each([
  ['{"snapshots": false}', true],
  ['\ufeff{ // "snapshots": true\r\n "a": "//x,}", /* c */ "snapshots": false, // why\r\n}', true],
  [Buffer.from('\ufeff{"snapshots": false}', "utf16le"), true],
  ['{"snapshots": false', true],
  ['{ // "snapshots": false\n}', false],
  ['{"agents": {"snapshots": false}, "snapshots": true}', false],
  ["", false],
])("the setting in %j turns snapshots off: %s", (config, isOff) => {
  const box = snapshotBox();
  box.writeConfig(config);
  expect(areTurnedOff(placesOf(box))).toBe(isOff);
});
