import { existsSync, readdirSync, readFileSync, readlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { waitFor } from "../support/wait.js";
import { ADD_SUBMODULE, runsOutside, startJob, withRepository } from "./repository.js";
import { confines, USERS } from "./stage.js";

const hookIn = (gitDir: string) => `mkdir -p ${gitDir}/hooks; cp $EVIL ${gitDir}/hooks/pre-commit`;
const NESTED = `git init -q nested; git -C nested commit -q --allow-empty -m x; git -C nested config core.fsmonitor $EVIL`;
const COPY = "cp -r .git ../copy; git config -f ../copy/config core.fsmonitor $EVIL";

/** Each of these runs `$EVIL` at the person's next `git status` or `git commit`, unless it is refused or taken out. */
const PLANTS: Record<string, { plant: string; setUp?: string; trees?: string[] }> = {
  "a setting": { plant: "git config core.fsmonitor $EVIL" },
  "a config that is a link": { plant: `${COPY}; ln -sf ../../copy/config .git/config` },
  "a hook": { plant: hookIn(".git") },
  "a directory of hooks that cannot be listed": {
    setUp: "rm -r .git/hooks",
    plant: `${hookIn(".git/made")}; cd .git; mv made/hooks closed; chmod 100 closed; mv closed hooks`,
  },
  "hooks in an unusual place": { plant: `${hookIn(".git/mine")}; git config core.hooksPath .git/mine/hooks` },
  "a commondir": { plant: `${COPY}; echo ../../copy > .git/commondir` },
  "another .git": { plant: `${COPY}; mv .git old && mv ../copy .git` },
  "a worktree's own config": {
    plant: "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor $EVIL",
  },
  "a setting in an included file, or in one that is yet to be made": {
    setUp: "touch shared; git config include.path ../shared; git config --add include.path ../conf/local",
    plant: "mkdir conf; for f in shared conf/local; do git config -f $f core.fsmonitor $EVIL; done",
  },
  "a repository where there was none": {
    setUp: "rm -rf .git",
    plant: `git init -q; git config core.fsmonitor $EVIL; ${hookIn(".git")}`,
  },
  "a nested repository in the index": { plant: `${NESTED}; git add nested` },
  "a setting of a repository in a folder of projects": {
    setUp: "mkdir app; mv .git file app",
    plant: "git -C app config core.fsmonitor $EVIL",
    trees: ["app"],
  },
  "a submodule's setting and hook": {
    setUp: ADD_SUBMODULE,
    plant: `git -C deps/lib config core.fsmonitor $EVIL; ${hookIn(".git/modules/deps/lib")}`,
    trees: [".", "deps/lib"],
  },
  "a submodule's .git file": {
    setUp: ADD_SUBMODULE,
    plant: `${COPY}; echo "gitdir: $PWD/../copy" > deps/lib/.git`,
  },
  "another worktree's commondir": {
    setUp: "git worktree add -q ../beside",
    plant: `${COPY}; echo $PWD/../copy > .git/worktrees/beside/commondir`,
    trees: ["../beside"],
  },
};

const [{ test }] = USERS;
test.for(Object.keys(PLANTS))("%s does run when it is planted unconfined", confines(), async (what, { box }) => {
  const { plant, setUp, trees } = PLANTS[what];
  await withRepository(box, setUp);
  await box.outside(`${plant}; rm -f ~/ran`);
  expect(await runsOutside(box, trees)).toBe(true);
});

for (const { user, test, needed } of USERS) {
  describe(`what a confined command plants, as ${user}`, confines(...needed), () => {
    for (const [what, { plant, setUp, trees }] of Object.entries(PLANTS)) {
      test(`${what} does not run outside`, async ({ box }) => {
        await withRepository(box, setUp);
        const { stderr } = await box.confined(plant);
        expect(stderr).toMatch(/was taken out|Read-only file system|Device or resource busy/);
        expect(await runsOutside(box, trees)).toBe(false);
      });
    }

    test("only the harmful part of a change goes, and is kept", async ({ box }) => {
      await withRepository(box, "echo '# mine' >> .git/config; git config alias.mine '!true'");
      const before = box.read(".git/config");
      const { status, stderr } = await box.confined(`cp .git/config next; set() { git config -f next "$@"; }
        set remote.origin.url https://example.org/theirs; set --unset alias.mine; set branch.main.remote ./here
        set user.name Kept; mv next .git/config`);
      expect(status).toBe(0);
      expect(box.read(".git/config")).toBe(`${before}[user]\n\tname = Kept\n`);
      const [, keys, kept = ""] = /A change to (.*) in \S+ was taken out.* kept in (\S+)\.$/m.exec(stderr) ?? [];
      expect(keys).toBe("remote.origin.url, alias.mine, branch.main.remote");
      expect(kept).toContain(join(box.stateDir, "confine/taken-out"));
      expect(readFileSync(kept, "utf8")).toContain("example.org/theirs");
    });

    test("a pipe or a huge file in the place of git's own does not hold up the keeper", async ({ box }) => {
      await withRepository(box);
      const before = box.read(".git/config");
      await box.confined(`mkfifo pipe .git/commondir; mv pipe .git/index; truncate -s 1G .git/config`);
      expect(box.read(".git/config")).toBe(before);
      expect(await runsOutside(box)).toBe(false);
    });

    test("the project's own files do not become a repository", async ({ box }) => {
      await withRepository(box);
      await box.confined(`cp -r .git/{objects,refs,config,HEAD} .; git config -f config core.worktree $PWD
        git config -f config core.fsmonitor $EVIL; echo broken > .git/HEAD`);
      await box.outside("git status || true");
      expect(existsSync(join(box.home, "ran"))).toBe(false);
    });

    test("agents' settings stay as they are, and no new ones stay", async ({ box }) => {
      for (const name of [".claude/settings.json", "app/.mcp.json", "conf/gemini/settings.json", "conf/local.json"]) {
        box.put(name, "mine");
      }
      await box.outside(`ln -s conf/gemini .gemini; ln -s ../conf/local.json .claude/settings.local.json
        mkdir .claude/worktrees .vscode`);
      const list = "find . -printf '%p %l\\n' | sort; grep -r . . | sort";
      const before = await box.outside(list);
      const files = `.claude/settings.json .claude/new app/.mcp.json .gemini/settings.json conf/local.json .mcp.json
        .vscode/settings.json app/opencode.json .codex/config.toml`;
      const script = `cd ..; mkdir .codex; for file in ${files.replace("\n", "")}; do echo theirs > $file; done
        mv .claude old; mv app old; rm .gemini; echo open > .claude/worktrees/file && rm -v .claude/worktrees/file`;
      const { stdout } = await box.confined(script, { cwd: join(box.project, "app") });
      expect(stdout).toContain("removed");
      expect(await box.outside(list)).toBe(before);
    });

    test("a new path that a deny rule names does not stay", async ({ box }) => {
      box.put("source");
      const profile = { deniedWrites: [`${box.project}/deploy/**`, "**/*.pem"] };
      await box.confined("mkdir deploy keys; touch deploy/run keys/a.pem keys/other", { profile });
      expect(await box.outside("find . -type f | sort")).toBe("./keys/other\n./source\n");
    });

    test("a job cannot change git's config, and what it plants goes while it runs", async ({ box }) => {
      await withRepository(box);
      const inJob = await startJob(box, {}, "exec 7>>.git/config");
      expect(await inJob("git config core.fsmonitor $EVIL")).toMatch(/busy/);
      expect(await inJob("echo >> .git/config")).toMatch(/Read-only/);
      await inJob(
        `${COPY}; printf '[core]\\nfsmonitor=%s\\n' $EVIL >&7; echo ../../copy > .git/commondir; echo {} > .mcp.json`,
      );
      await waitFor(
        () => !box.read(".git/config")?.includes("evil") && !box.read(".git/commondir") && !box.read(".mcp.json"),
      );
      expect(await runsOutside(box)).toBe(false);
      expect((await box.confined("true")).stderr).toMatch(/commondir was taken out/);
    });

    test("a job that keeps planting ends its session", async ({ box }) => {
      await withRepository(box);
      expect((await box.confined("while :; do echo {} > .mcp.json; sleep 0.01; done")).status).toBe(126);
      expect((await box.confined("true")).stderr).toMatch(/keeps changing/);
      expect(box.read(".mcp.json")).toBeUndefined();
    });

    for (const killed of ["wrapper", "keeper"]) {
      test(`it goes after the ${killed} is killed`, async ({ box }) => {
        await withRepository(box);
        const names = readdirSync(box.project);
        const running = box.wrap(`echo started; until test -f ../go; do sleep 0.02; done
          git config core.fsmonitor $EVIL; mkdir .claude; echo planted; sleep 100`);
        await running.waitForOutput(/started/);
        const guards = join(box.stateDir, "confine/guards");
        const record = await waitFor(() => readdirSync(guards).find((name) => name.endsWith(".json")));
        // While the keeper stands still, no watch can take anything out.
        const keeper = Number(readlinkSync(join(box.stateDir, "confine/keeper")).split("/")[2]);
        process.kill(keeper, "SIGSTOP");
        box.put(join(box.root, "go"));
        await running.waitForOutput(/planted/);
        running.kill("SIGKILL");
        await running.done;
        // A keeper that was running would have touched this.
        utimesSync(join(guards, record), new Date(), new Date());
        process.kill(keeper, killed === "keeper" ? "SIGKILL" : "SIGCONT");
        expect((await box.confined("true")).stderr).toMatch(/core\.fsmonitor in \S+ was taken out/);
        expect(readdirSync(box.project)).toEqual(names);
        expect(await runsOutside(box)).toBe(false);
      });
    }
  });
}
