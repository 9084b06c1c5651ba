import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findGaps } from "../../src/snapshots/recorder.js";
import { restore } from "../../src/snapshots/restore.js";
import { ProjectStore } from "../../src/snapshots/store.js";
import { LINUX, needs } from "../support/needs.js";
import { picture, type SnapshotBox, snapshotBox } from "./project.js";

const REPOSITORY = "git init -q --template=; echo one > a; git add -A; git commit -qm first;";

async function expectUndone(box: SnapshotBox, script: string, root = box.project) {
  const before = picture(root);
  await box.command(script, root);
  expect(picture(root)).not.toEqual(before);
  expect((await box.undo(undefined, { root })).left).toEqual({});
  expect(picture(root)).toEqual(before);
}

const heldPaths = async (box: SnapshotBox) => {
  const tree = await box.store.objects.tree(box.steps().at(-1)?.before ?? "");
  return Object.fromEntries(
    [...tree].filter(([, { kind }]) => kind !== "directory").map(([path, { kind }]) => [path, kind]),
  );
};

describe("undo puts back", () => {
  test.each([
    ["uncommitted work", `${REPOSITORY} echo two >> a; echo new > b`, "git show HEAD:a > a; sort b > b"],
    ["a directory that is no repository", "mkdir d; echo 1 > d/a", "rm -r d; echo 2 > made"],
    ["modes", "echo 1 > a; mkdir d; chmod 600 a; chmod 2750 d", "chmod 755 a d; chmod 700 ."],
    ["links", "echo 1 > a; ln -s a l; ln -s /nowhere m", "ln -sf b l; rm m a; ln -s l a"],
    ["empty directories", "mkdir -p e/f", "rm -r e; mkdir -p g/h"],
    [
      "a file that became a directory, and the reverse",
      "echo 1 > f; mkdir d; echo 2 > d/x",
      "rm -r f d; mkdir f; touch f/y d",
    ],
    [
      "line endings, whatever the attributes say",
      `${REPOSITORY} echo '* text eol=lf ident' > .gitattributes; printf '$Id: x $\\r\\n\\n' > w`,
      "echo > w",
    ],
    [
      "a submodule's files",
      `${REPOSITORY} git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib; echo mine >> lib/a`,
      "rm -r lib",
    ],
    [
      "nested repositories with and without commits",
      `${REPOSITORY} git clone -q . old; git init -q new; touch new/n`,
      "rm old/a new/n; touch new/m",
    ],
  ])("%s", (_, setUp, script) => expectUndone(snapshotBox(setUp), script));

  test("odd names, in bytes that are not UTF-8 too", needs(LINUX), () => {
    const names = String.raw`$'\xff\xfe' $'a\nb' '*' -- '"q"' é .GIT git~1 '%41' ':(top)'`;
    const setUp = String.raw`mkdir $'d\xe9'; cd $'d\xe9'; git init -q; for name in ${names}; do echo "$name" > "./$name"; done`;
    return expectUndone(snapshotBox(setUp), "rm -- d*/* d*/.GIT");
  });

  test("a linked worktree, and leaves its repository alone", async () => {
    const box = snapshotBox(`${REPOSITORY} git worktree add -q ../tree; echo mine >> ../tree/a`);
    const main = picture(box.project);
    await expectUndone(box, "rm a .git", join(box.root, "tree"));
    expect(picture(box.project)).toEqual(main);
  });

  test("a project that was deleted whole", async () => {
    const box = snapshotBox("mkdir d; echo 1 > d/a");
    const before = picture(box.project);
    await box.command('rm -r "$PWD"');
    await box.undo();
    expect(picture(box.project)).toEqual(before);
  });

  test("files whose repository was cleaned out, and then deleted", async () => {
    const box = snapshotBox(`${REPOSITORY} echo staged > b; git add b`);
    await box.command("git rm -qf b; git gc -q --prune=now; rm -rf .git a");
    expect((await box.undo()).left).toEqual({ ".git": "lost" });
    expect([box.read("a"), box.read("b")]).toEqual(["one\n", "staged\n"]);
  });

  test("a change to a file that had long been still", async () => {
    const box = snapshotBox("mkdir d; echo 1 > d/a; cp -p d/a ../same-time");
    // Only then is the file's time trusted.
    await sleep(30);
    await expectUndone(box, "echo 2 > d/a; touch -r ../same-time d/a");
  });
});

describe("a snapshot", () => {
  test("holds what is tracked, untracked or ignored, but no build product and nothing ignored that is large", async () => {
    const box = snapshotBox(`
      mkdir -p dist build node_modules/x data notes/__pycache__ src/out; printf '%s\\n' .env dist build data notes '*.db' > .gitignore
      touch .env dist/app.js build/tracked.sh node_modules/x/i.js notes/n notes/__pycache__/c src/out/o data/small; mkfifo pipe
      git init -q; git add -f build; truncate -s 21M big.db data/big; truncate -s 101M film`);
    const { notice } = await box.command("true");
    expect(await heldPaths(box)).toEqual({
      ...{ ".gitignore": "file", ".env": "file", "build/tracked.sh": "file", "notes/n": "file", "src/out/o": "file" },
      ...{ dist: "built", node_modules: "built", "notes/__pycache__": "built", ".git": "git", pipe: "special" },
      ...{ "big.db": "ignored", data: "ignored", film: "large" },
    });
    expect(notice).toContain("leave out film (too large), data (too large), big.db (too large).");
    expect((await box.command("touch new")).notice).toBeUndefined();
    expect((await box.command("true")).notice).toBeUndefined();
  });

  test("is private, and leaves out a state directory that is in the project", async () => {
    const box = snapshotBox();
    await box.command("touch a", box.root);
    const tree = await new ProjectStore(box.stateDir, box.root).objects.tree(box.steps(box.root)[0].before);
    expect(tree.get("home/.sayso")?.kind).toBe("own");
    expect(statSync(join(box.stateDir, "snapshots")).mode & 0o777).toBe(0o700);
  });

  test("runs no hook, filter or program that the project or the user's settings name", async () => {
    const box = snapshotBox(`${REPOSITORY}
      printf '#!/bin/sh\\ntouch %s/ran; cat\\n' "$HOME" > ../run; chmod +x ../run; run="$PWD/../run"
      mkdir -p .git/hooks node_modules/.bin; cp ../run node_modules/.bin/git
      for hook in post-index-change reference-transaction post-checkout pre-auto-gc; do cp ../run .git/hooks/$hook; done
      git clone -q . nested; echo '* filter=x diff=x' | tee .gitattributes > nested/.gitattributes
      for file in .git/config nested/.git/config ~/.gitconfig; do
        for key in core.fsmonitor core.pager filter.x.clean filter.x.smudge diff.x.textconv; do git config -f $file $key "$run"; done
      done`);
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("HOME", box.home).stubEnv("PATH", `${box.project}/node_modules/.bin:${process.env.PATH}`);
    vi.stubEnv("GIT_CONFIG_PARAMETERS", `'core.fsmonitor'='${box.root}/run'`);
    vi.stubEnv("GIT_INDEX_FILE", `${box.project}/.git/index`);
    await expectUndone(box, "echo two > a; rm nested/a");
    expect(existsSync(join(box.home, "ran"))).toBe(false);
    box.sh("git status < /dev/null || true");
    expect(existsSync(join(box.home, "ran"))).toBe(true);
  });

  test("does without an index that is damaged", () =>
    expectUndone(snapshotBox(`${REPOSITORY} echo junk > .git/index`), "rm a"));
});

test("two sessions at once each get their snapshots, and their overlap is no conflict", async () => {
  const box = snapshotBox("echo 0 | tee a > b");
  const before = picture(box.project);
  const steps = await Promise.all(["one", "two", "three"].map((session) => box.begin("work", { session })));
  for (const [index, step] of steps.entries()) {
    box.sh(`echo ${index} >> a; touch made-${index}`);
    await step.end();
  }
  expect(box.steps().filter(({ after }) => after)).toHaveLength(3);
  expect((await box.undo(box.steps()[0].id)).left).toEqual({});
  expect(picture(box.project)).toEqual(before);
});

test("a card is told of an ignored directory that only its name marks as built, and of no cache", async () => {
  const box = snapshotBox("echo out > .gitignore; mkdir out node_modules; touch out/results node_modules/a");
  expect(await findGaps(box.stateDir, box.project)).toEqual([{ path: join(box.project, "out"), kind: "ignored" }]);
});

test("a change of the same size, made at once and with its time put back, is seen", async () => {
  const box = snapshotBox("echo 0 > a");
  const trees = new Set();
  for (let digit = 0; digit < 10; digit++) {
    writeFileSync(join(box.project, "a"), `${digit}\n`);
    utimesSync(join(box.project, "a"), 1, 1);
    trees.add((await box.store.take()).tree);
  }
  expect(trees.size).toBe(10);
});

describe("links out of the project", () => {
  const OUTSIDE = "mkdir ../outside d; echo secret > ../outside/key; echo mine > d/key;";

  test("are replaced, and nothing is read or written through them", async () => {
    const box = snapshotBox(`${OUTSIDE} echo mine | tee f > h`);
    const outside = picture(join(box.root, "outside"));
    await expectUndone(box, "rm -r d f; ln -s ../outside d; ln -s ../outside/key f");
    expect(await heldPaths(box)).toEqual({ d: "link", f: "link", h: "file" });
    await expectUndone(box, "ln -f ../outside/key h");
    expect(picture(join(box.root, "outside"))).toEqual(outside);
  });

  test("are not followed when they appear after the plan was made", () => {
    const box = snapshotBox(`${OUTSIDE} rm -r d; ln -s ../outside d`);
    const file = { kind: "file", mode: 0o644, blob: "x" } as const;
    const changes = new Map([
      ["d/key", { from: file }],
      ["d/new", { to: file }],
    ]);
    expect([...restore(box.project, changes, new Map([["x", Buffer.from("x")]])).keys()]).toEqual(["d/key", "d/new"]);
    expect(readdirSync(join(box.root, "outside"))).toEqual(["key"]);
  });

  test("stay, if a person made them afterwards", async () => {
    const box = snapshotBox(OUTSIDE);
    await box.command("rm d/key");
    box.sh("rmdir d; ln -s ../outside d");
    expect((await box.undo(undefined, { force: true })).left).toEqual({ "d/key": "blocked" });
    expect(readFileSync(join(box.root, "outside/key"), "utf8")).toBe("secret\n");
  });
});
