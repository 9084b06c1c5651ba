import { existsSync, readdirSync, readlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { waitFor } from "../support/wait.js";
import { ADD_SUBMODULE, runsOutside, startJob, withRepository } from "./repository.js";
import { type ConfiningBox, confines, USERS } from "./stage.js";

/** What husky 9 does to install itself. */
const HUSKY = `git config core.hooksPath .husky/_; mkdir -p .husky/_; echo '*' > .husky/_/.gitignore
  printf '#!/bin/sh\\nsh -e .husky/pre-commit\\n' > .husky/_/pre-commit; chmod +x .husky/_/pre-commit`;

async function quietly(box: ConfiningBox, script: string, options?: Parameters<ConfiningBox["wrap"]>[1]) {
  const { status, stdout, stderr } = await box.confined(`set -e; ${script}`, options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

/** Where no scratch would show a repository by itself. */
const only = (tree: string) => ({ cwd: tree, profile: { projects: [tree], scratch: [] } });

for (const { user, test, needed } of USERS) {
  describe(`everyday git, confined, as ${user}`, confines(...needed), () => {
    test("commits, branches, stashes, merges, rebases and tidies", async ({ box }) => {
      box.put(".claude/settings.json", "{}");
      await withRepository(box, "git update-ref refs/remotes/origin/topic HEAD; git worktree add -q ~/beside");
      const names = readdirSync(box.project);
      await quietly(
        box,
        `git switch -q topic; echo two > other; git add -A; git commit -qm two; git branch -m renamed
        git branch -q --track gone main; git branch -qd gone; echo x >> file; git stash -q; git switch -q main
        git stash pop -q; git commit -qam three; git rebase -q main renamed; git switch -q main; git merge -q renamed
        git rm -q other; git commit -qm four; git gc -q; git worktree prune; touch junk; git clean -fdxq
        git sparse-checkout set .claude; git sparse-checkout disable`,
      );
      expect(await box.outside("git config branch.renamed.remote; git status -s; git -C ~/beside status -s")).toBe(
        "origin\n",
      );
      expect(readdirSync(box.project)).toEqual(names);
    });

    test("makes a repository, installs husky's hooks, and runs them confined", async ({ box }) => {
      await withRepository(box, "rm -rf .git");
      box.put(".husky/pre-commit", 'echo "$SAYSO_CONFINED" > hooked');
      await quietly(box, "git init -qb main");
      await quietly(box, HUSKY);
      await quietly(box, "git add -A; git commit -qm first");
      expect(box.read("hooked")).toBe("1\n");
      expect(await box.outside("git config core.hooksPath")).toBe(".husky/_\n");
    });

    test("leaves throwaway repositories alone", async ({ box }) => {
      await withRepository(box, "echo tmp > .gitignore");
      await quietly(
        box,
        "for d in tmp/a ../b; do git init -qb main $d; git -C $d config alias.x '!true'; done; git add -A",
      );
      expect(await quietly(box, "git -C tmp/a config alias.x; git -C ../b config alias.x; rm -rf tmp")).toBe(
        "!true\n!true\n",
      );
    });

    test("adds, empties and fills a submodule, and works inside it", async ({ box }) => {
      await withRepository(box);
      await quietly(box, ADD_SUBMODULE.replace("$PWD/..", box.root));
      await quietly(box, "git submodule deinit -q --all; git -c protocol.file.allow=always submodule update -q --init");
      await quietly(box, "git commit -q --allow-empty -m inside", only(join(box.project, "deps/lib")));
      expect(await box.outside("git status -s")).toBe(" M deps/lib\n");
    });

    test("works in a worktree, of a bare repository too, and with a separate git directory", async ({ box }) => {
      await withRepository(
        box,
        `git worktree add -q ~/beside; git clone -q --bare . ~/bare.git; git -C ~/bare.git worktree add -q ~/of-bare
        git clone -q --separate-git-dir ~/apart.git . ~/apart; git -C ~/apart config core.worktree ~/apart`,
      );
      const trees = ["beside", "of-bare", "apart"].map((name) => join(box.home, name));
      for (const tree of trees) {
        await quietly(box, "git switch -qc work; echo x > new; git add -A; git commit -qm new", only(tree));
        const plant =
          "git config core.fsmonitor $EVIL; cp /bin/false $(git rev-parse --git-path hooks)/pre-commit; rm .git";
        await box.confined(plant, only(tree));
      }
      expect(await runsOutside(box, trees)).toBe(false);
    });

    test("sees no repository that does not point back at its tree", async ({ box }) => {
      await withRepository(box, "git init -q ~/private; mkdir sub; echo gitdir: ~/private/.git > sub/.git");
      const { stdout, stderr } = await box.confined("cat ~/private/.git/HEAD; git log", only(join(box.project, "sub")));
      expect(stdout).toBe("");
      expect(stderr).toMatch(/core\.worktree does not name/);
    });

    test("says so when another branch has other settings for an agent", async ({ box }) => {
      box.put(".claude/settings.json", "one");
      await withRepository(
        box,
        "git switch -qc other; echo two > .claude/settings.json; git commit -qam two; git switch -q main",
      );
      expect((await box.confined("git switch other; true")).stderr).toMatch(
        /could not bring \S+settings.json up to date/,
      );
      expect(box.read(".claude/settings.json")).toBe("one");
    });
  });

  describe(`the person's own changes, as ${user}`, confines(...needed), () => {
    test("stay while a job runs, and later commands of any session still change git's config", async ({ box }) => {
      box.put(".claude/settings.json", "{}");
      await withRepository(box);
      const inJob = await startJob(box);
      await box.outside(`set -e; git remote add fork git@example.com:fork.git; git config alias.mine '!true'
        git worktree add -q ../beside; echo true > .git/hooks/pre-push; echo {} > .claude/settings.local.json`);
      await quietly(box, "git config user.name One");
      await quietly(box, "git config user.email two@example.com", { ticket: { session: "other" } });
      expect(await inJob("echo >> .git/config")).toMatch(/Read-only/);
      await box.outside("git remote set-url origin https://example.com/moved.git");
      await quietly(box, "true");
      const settings = "remote.fork.url remote.origin.url alias.mine user.name user.email";
      expect(await box.outside(`for key in ${settings}; do git config $key; done; git -C ../beside status -s`)).toBe(
        "git@example.com:fork.git\nhttps://example.com/moved.git\n!true\nOne\ntwo@example.com\n",
      );
      expect([box.read(".git/hooks/pre-push"), box.read(".claude/settings.local.json")]).toEqual(["true\n", "{}\n"]);
    });

    test("stay when made between commands, in a nested repository too", async ({ box }) => {
      await withRepository(box, "git clone -q . nested; git -C nested config alias.mine '!true'");
      await quietly(box, "true");
      await box.outside("git config alias.mine '!true'; echo {} > .mcp.json");
      await quietly(box, "git add -A 2>/dev/null");
      expect(await box.outside("git config alias.mine; git -C nested config alias.mine; cat .mcp.json")).toBe(
        "!true\n!true\n{}\n",
      );
    });

    test("stay when made after the keeper was killed", async ({ box }) => {
      await withRepository(box);
      await startJob(box);
      process.kill(Number(readlinkSync(join(box.stateDir, "confine/keeper")).split("/")[2]), "SIGKILL");
      await waitFor(() => !box.isKept);
      const guards = join(box.stateDir, "confine/guards");
      const aMinuteAgo = new Date(Date.now() - 60_000);
      for (const name of readdirSync(guards)) utimesSync(join(guards, name), aMinuteAgo, aMinuteAgo);
      await box.outside("git config alias.mine '!true'");
      expect(await quietly(box, "git config alias.mine")).toBe("!true\n");
    });

    test("include an agent's first settings, which its job cannot make", async ({ box }) => {
      await withRepository(box);
      const options = { ticket: { agent: "claude-code" } };
      const inJob = await startJob(box, options);
      expect(await inJob("echo {} > .claude/settings.json")).toMatch(/Read-only/);
      expect(await box.outside("git status -s")).toBe("");
      await box.confined("kill -9 -1", options);
      await waitFor(() => !existsSync(join(box.project, ".claude")));

      await startJob(box, options);
      await box.outside("echo {} > .claude/settings.local.json");
      await quietly(box, "kill -9 -1", options);
      await quietly(box, "true", options);
      expect(box.read(".claude/settings.local.json")).toBe("{}\n");
    });

    test("include pi's first settings, in its own folder", async ({ box }) => {
      await withRepository(box);
      const inJob = await startJob(box, { ticket: { agent: "pi" } });
      expect(await inJob("echo {} > .pi/settings.json")).toMatch(/Read-only/);
    });
  });
}

const [{ test }] = USERS;
test("git's config is the person's again once a command has run for a while", confines(), async ({ box }) => {
  await withRepository(box);
  const running = box.wrap(
    "while test -w .git/config; do sleep 0.1; done; echo frozen; until test -f go; do sleep 0.1; done",
  );
  await running.waitForOutput(/frozen/);
  // The next command's turn comes after the freeze is complete.
  await quietly(box, "true");
  await box.outside("git remote add fork https://example.com/fork.git; touch go");
  expect((await running.done).stderr).toBe("");
  expect(await box.outside("git remote")).toBe("fork\norigin\n");
});
