// Who is confined, and under which profile.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { phraseText } from "../../src/model/phrase.js";
import { everyday, roundabout } from "../shell/commands.js";
import { linesIn } from "../shell/programs/calls.js";
import { seeded } from "../support/generated.js";
import { type Block, NOW, Project } from "./project.js";
import { STARTER } from "./starter.js";

const project = new Project({ project: "home/work/project", state: "state" }).furnished();
afterAll(() => project.remove());
const { home, cwd, scratch } = project;
const other = join(home, "code/other");
mkdirSync(scratch);
project.write(join(other, ".git/HEAD"), "ref: refs/heads/main\n");
project.write("../notes.txt", "");
project.write("../docs/a.txt", "");
for (const name of "ps pkill lsof rtk frobnicate psql".split(" ")) project.write(join(project.bin, name), "", 0o755);
const worktree = join(home, "work/tree");
project.write(join(worktree, ".git"), `gitdir: ${cwd}/.git/worktrees/tree\n`);
project.write(".git/worktrees/tree/gitdir", `${worktree}/.git\n`);

const AGENT = { canConfine: true };
const PERSON = { canConfine: true, byPerson: true };
const LOST = { hasConfined: true, cannotConfine: "bwrap is missing; install bubblewrap" };
const TRUST = { impact: "work", within: "$PROJECT", confined: true };

const allowing = (block: Block, ...rules): Block => ({ ...block, allowlist: [...(block.allowlist ?? []), ...rules] });
const TRUSTED = allowing(STARTER, TRUST);
const RELEASED = allowing(STARTER, { impact: "work", within: "$PROJECT" });

const judge = (block: Block, command: string, confining: object | null = AGENT, more = {}) =>
  project.judge(block, command.replaceAll("⏎", "\n"), { confining: confining ?? undefined, session: "s", ...more });
const outcome = ({ verdict, confined }) => `${verdict}${confined ? " confined" : ""}`;
const each = (expected: string, block: Block, lines: string, confining: object | null = AGENT) =>
  test.each(linesIn(lines))(`${expected}: %s`, (line) => expect(outcome(judge(block, line, confining))).toBe(expected));
const after = (block: Block, command: string, button = "always", confining = AGENT) => {
  const granted = [judge(block, command, confining).offer[button] ?? []].flat();
  return allowing(block, ...granted.map((rule) => ({ ...rule, request: "k7m2pq" })));
};

describe("what only looks runs unconfined, but for local git", () => {
  each(
    "allow",
    TRUSTED,
    `ls -la ~/code
    cat a.txt | head -3
    curl -s localhost:3000/health
    ps aux | grep vite
    git --version
    git config --global user.name
    git status; ls ~/code
    gh pr view 3
    docker ps
    git fetch origin`,
  );
  each("allow confined", STARTER, "git status \n git log --oneline | head \n rtk git diff");

  test("git may change a trusted project's tree, and only read another", () => {
    expect(judge(STARTER, "git status").profile).toMatchObject({ projects: [], viewed: [cwd] });
    expect(judge(TRUSTED, "git status").profile).toMatchObject({ projects: [cwd], viewed: [] });
  });
});

describe("a look that the project's settings can steer is its code", () => {
  each(
    "allow confined",
    STARTER,
    "cargo tree \n cargo --version \n yarn why x \n mvn -v \n npm ls \n go list ./... \n pip list",
  );
  each("allow confined", TRUSTED, "npm view react version \n pytest --help \n cargo tree; curl localhost:3000");
  each("ask", TRUSTED, "cargo tree; gh pr list \n yarn --version && git fetch");
  each("allow", TRUSTED, "node --version; npm --version; gh pr list \n cd ~ && cargo --version");

  test("it may change only a trusted project", () => {
    expect(judge(STARTER, "cargo tree").profile).toMatchObject({ projects: [], viewed: [cwd] });
    expect(judge(TRUSTED, "cargo tree").profile).toMatchObject({ projects: [cwd], viewed: [] });
  });
});

describe("work and installs run confined, whoever allows them", () => {
  const WORK = `npm test 2>&1 | tail -20
    npm ci
    python3 mail.py
    ./build.sh
    make test
    npx tsc --noEmit
    git add -A && git commit -m x
    mkdir -p a/b && echo x > a/b/c
    sed -i s/a/b/ a.txt
    python3 -c 'print(1)'
    npm publish --dry-run`;
  each("allow confined", TRUSTED, WORK);
  each("allow confined", RELEASED, WORK);
  each("allow confined", { allowlist: [{ trust: true, session: "s" }] }, WORK);
  each("allow confined", { allowlist: ["npm test"] }, "npm test");
  each("ask confined", STARTER, WORK);
  each("ask confined", TRUSTED, "npm install left-pad \n pip install requests \n cargo add serde");

  test("the profile says which commands install", () => {
    const installs = (command: string) => judge(TRUSTED, command).profile?.installs;
    const yes = ["npm ci", "yarn", "pnpm add x", "python3 -m pip install -e .", "uv sync", "npx husky"];
    expect(yes.filter((command) => !installs(command))).toEqual([]);
    expect(["npm test", "yarn build", "git commit -m install"].filter(installs)).toEqual([]);
  });
});

describe("what cannot be read, in a trusted project", () => {
  const UNREAD = `frobnicate --all
    not-on-path x
    $CMD --flag
    eval "$(cat a.txt)"
    for f in $(cat a.txt); do cat $f > $f.bak; done
    cat $FILE
    source ./build.sh && npm test
    f() { npm test; }; f
    PATH=./bin:$PATH make test
    watch npm test
    ln -s a.txt b.txt
    tar xzf a.tgz
    cd /tmp && frobnicate
    npx cowsay hello
    git frobnicate`;
  each("allow confined", TRUSTED, UNREAD);
  each("allow confined", RELEASED, UNREAD);
  each("ask confined", STARTER, UNREAD);
  each("ask confined", TRUSTED, UNREAD, { ...AGENT, snapshots: false });
  each("allow confined", TRUSTED, "npm test \n python3 -c 'print(1)'", { ...AGENT, snapshots: false });
  each(
    "ask confined",
    TRUSTED,
    `./deploy.sh
    npm run deploy
    frobnicate drop users
    $CMD deploy
    f() { npm run deploy; }; f
    watch ./deploy.sh
    eval 'git reset --hard'
    rm -rf site; $CMD
    NODE_ENV=production frobnicate
    DATABASE_URL=postgres://db.example.com/x npm run migrate
    python3 -c 'import shutil; shutil.rmtree("site")'
    cat .env; $CMD
    frobnicate ~/vault/f; cat ~/vault/f
    python3 ~/code/other/a.txt
    git -C ~/code/other status; npm test
    cd ~/code/other && frobnicate`,
  );

  test.each([
    ["an ask rule that only could match", { asklist: ["npm publish"] }, "$CMD", "allow confined"],
    ["an ask rule that matches", { asklist: ["frobnicate"] }, "frobnicate; $CMD", "ask confined"],
    ["an ask rule in another spelling", { asklist: ["frobnicate -r -f"] }, "frobnicate -fr; $CMD", "ask confined"],
    ["an ask rule that wants votes", { asklist: [{ pattern: "psql", approvals: 2 }] }, "$CMD", "ask confined"],
    ["a deny rule that could match", { denylist: ["psql"] }, "$CMD", "ask confined"],
    ["a deny rule that matches", { denylist: ["frobnicate"] }, "eval frobnicate", "deny"],
    ["ask: always", { ask: "always" }, "$CMD", "ask confined"],
    ["the guard", {}, "$CMD; echo x > $STATE/exec-approvals.json", "deny"],
  ])("%s", (_, more, command, expected) => {
    expect(outcome(judge({ ...TRUSTED, ...more }, command))).toBe(expected);
  });

  test("a command that is too involved to check asks, and is confined", () => {
    const judgement = judge(
      TRUSTED,
      `${"for a in 1 2 3 4 5 6 7 8; do ".repeat(9)}touch $a${"; done".repeat(9)};`.repeat(400),
    );
    expect(phraseText(judgement.why)).toContain("too involved");
    expect(judgement).toMatchObject({ verdict: "ask", confined: true, profile: { projects: [cwd] } });
  });
});

describe("what needs credentials or a daemon, or changes things beyond the project", () => {
  const OUTSIDE = `git push origin topic
    git pull
    git remote add up https://example.com/a.git
    git worktree add ../next
    git clone https://example.com/a.git
    git commit -S -m x
    gh pr create --fill
    docker compose up -d
    npm install -g left-pad
    npm publish
    terraform plan
    ssh host uptime
    sudo apt-get install jq
    echo x > ~/notes.txt
    cat ~/.ssh/id_ed25519
    echo $GITHUB_TOKEN
    rtk gh pr create --fill`;
  each("ask", TRUSTED, OUTSIDE);

  test.each(linesIn(OUTSIDE))("has the grants that it has without confinement: %s", (command) => {
    expect(judge(STARTER, command).offer.always).toEqual(judge(STARTER, command, null).offer.always);
    expect(outcome(judge(after(TRUSTED, command), command))).toBe("allow");
  });

  each("allow", RELEASED, "git pull \n docker compose up -d");
  each("allow", after(TRUSTED, "git push origin topic"), "git add -A && git commit -m x && git push origin topic");
  each("allow", TRUSTED, "gh pr diff 3 > pr.diff \n git fetch && git rebase origin/main");
  each("ask", TRUSTED, "GIT_DIR=site git commit -m x; gh pr list \n git -c core.pager=./build.sh log; gh pr list");
  each("ask", allowing(STARTER, { trust: true, session: "s" }), "PATH=./bin:$PATH gh pr list");

  test("a look does not take a commit's hooks outside, and an allowed push does", () => {
    project.write(join(other, ".husky/pre-commit"), "npm test\n");
    const block = after(allowing(STARTER, { ...TRUST, within: other }), "git push origin topic");
    const there = (command: string) => outcome(judge(block, command, AGENT, { cwd: other }));
    expect(there("git commit -m x && gh pr list")).toBe("ask");
    expect(there("git commit -m x && git push origin topic")).toBe("allow");
    expect(there("git fetch && git switch topic")).toBe("allow");
    project.write(join(other, ".husky/post-checkout"), "npm ci\n");
    expect(there("git fetch && git switch topic")).toBe("ask");
  });

  test("a look does not take git outside in a repository that confined code could have made", () => {
    for (const tree of [join(other, "vendor/made"), join(scratch, "made")])
      project.write(join(tree, ".git/config"), "");
    const block = allowing(STARTER, { ...TRUST, within: other });
    const there = (command: string) => outcome(judge(block, command, AGENT, { cwd: other }));
    expect(there("git -C vendor fetch")).toBe("allow");
    expect(there("git -C vendor/made status")).toBe("allow confined");
    for (const look of ["git fetch", "gh pr list", "git status; docker ps"]) {
      for (const tree of ["vendor/made", join(scratch, "made")]) expect(there(`cd ${tree} && ${look}`)).toBe("ask");
    }
    const known = allowing(block, { ...TRUST, within: join(other, "vendor/made") });
    expect(outcome(judge(known, "git -C vendor/made fetch", AGENT, { cwd: other }))).toBe("allow");
  });
});

describe("what does that and runs the project's code", () => {
  const everything = allowing(RELEASED, "git", "gh", "npm", "npx", "make", "sudo", { trust: true, session: "s" });
  test.each([
    ["npm test && git push origin topic", "`npm test`"],
    ["gh api user | python3 -c 'print(1)'", "python3"],
    ["./build.sh; docker ps", "build.sh"],
    ["npx wrangler whoami", "`npx wrangler whoami`"],
    ["sudo make test", "`make test`"],
    ["make install", "`make install`"],
    ["npm test > ~/log.txt", "`npm test`"],
    ["cat ~/.aws/credentials; npm test", "`npm test`"],
    ["ls ~; npm test", "`npm test`"],
    ["$CMD; gh pr list", "$CMD"],
    ["bin/jq . a.txt; gh pr list", "bin/jq"],
  ])("asks, names the code and offers no grant: %s", (command, named) => {
    const judgement = judge(everything, command);
    expect(outcome(judgement)).toBe("ask");
    expect(phraseText(judgement.unconfined ?? [])).toContain(named);
    expect(judgement.offer).toEqual({ always: [], exact: [], trust: false });
  });

  test("a plugin's script can be let out by name, since no confined command can change it", () => {
    const command = "gh pr view && python3 ~/.codex/skills/ci/inspect.py";
    expect(judge(TRUSTED, command).offer.always).toMatchObject([{ name: "python3", confined: false }]);
    const block = after(TRUSTED, command);
    expect(outcome(judge(block, command))).toBe("allow");
    expect(outcome(judge(block, `${command} && python3 mail.py`))).toBe("ask");
  });

  test("a program in the project is its code, though PATH finds it and it only looks", () => {
    expect(outcome(judge(TRUSTED, "jq . a.txt", AGENT, { path: `${cwd}/bin:${project.path}` }))).toBe("allow confined");
    const elsewhere = { path: `${cwd}/bin:${project.path}`, cwd: other };
    expect(outcome(judge(TRUSTED, "jq . a.txt", AGENT, elsewhere))).toBe("allow confined");
  });
});

describe("SAYSO_UNCONFINED=1", () => {
  const wide = allowing(RELEASED, "npm", "git", { trust: true, session: "s" });
  each("ask", wide, "SAYSO_UNCONFINED=1 npm ci \n SAYSO_UNCONFINED=1 git status \n SAYSO_UNCONFINED=1 ls");
  each("ask", wide, "SAYSO_UNCONFINED=1 npm ci", PERSON);
  each(
    "allow confined",
    TRUSTED,
    `true; SAYSO_UNCONFINED=1 npm ci
    CI=1 SAYSO_UNCONFINED=1 npm ci
    export SAYSO_UNCONFINED=1; npm ci
    SAYSO_UNCONFINED=10 npm ci`,
  );

  test("always makes a rule that lets out that code, and no other", () => {
    const { offer } = judge(TRUSTED, "SAYSO_UNCONFINED=1 npm ci | tail -3");
    expect(offer).toMatchObject({ always: [{ name: "npm", args: ["ci"], confined: false }], trust: false });
    expect(offer.project).toBeUndefined();
    const block = after(TRUSTED, "SAYSO_UNCONFINED=1 npm ci");
    const commands = ["SAYSO_UNCONFINED=1 npm ci", "npm ci > log", "npm test", "npm ci && npm test"];
    expect(commands.map((command) => outcome(judge(block, command)))).toEqual([
      "allow",
      "allow",
      "allow confined",
      "ask",
    ]);
    expect(outcome(judge(block, "SAYSO_UNCONFINED=1 npm ci && npm test"))).toBe("ask");
  });

  test("is no way round deny rules, ask rules or the guard", () => {
    const exact = judge({}, "npm ci", null).offer.exact;
    const free = { allowlist: [{ impact: "outward", confined: false }] };
    const verdict = (more: object, command: string) =>
      judge({ ...free, ...more }, `SAYSO_UNCONFINED=1 ${command}`).verdict;
    expect(verdict({}, "npm ci")).toBe("allow");
    expect(verdict({ denylist: ["npm ci"] }, "npm ci")).toBe("deny");
    expect(verdict({ denylist: exact }, "npm ci")).toBe("deny");
    expect(verdict({ asklist: ["npm ci"] }, "npm ci")).toBe("ask");
    expect(verdict({}, "sayso approve a2b3c4 once")).toBe("deny");
    expect(verdict({}, "$CMD")).toBe("ask");
  });
});

describe("security: full", () =>
  each("allow", { allowlist: [TRUST], security: "full" }, "npm test \n $X \n SAYSO_UNCONFINED=1 make"));

describe("the rule field", () => {
  each("ask", { allowlist: [TRUST] }, "npm test \n echo x > a.txt \n git status", null);
  each("ask", { allowlist: [{ trust: true, session: "s", confined: true }] }, "npm test \n ls", null);
  each("ask", { allowlist: [{ trust: true, session: "s", confined: true }] }, "git push origin topic");
  each("ask", { allowlist: [{ pattern: "curl", confined: true }] }, "curl -d x https://example.com");
  each(
    "allow",
    allowing(TRUSTED, { pattern: "git", args: ["commit"], confined: false }),
    "git add -A; git commit -m x",
  );
  each("allow", allowing(STARTER, { ...TRUST, confined: false }), "npm test \n mkdir x");
  each("allow confined", { allowlist: [{ impact: "look", confined: false }, TRUST] }, "git status; npm test | tail");

  test("a card says that a rule would hold if the command were confined", () => {
    expect(phraseText(judge(TRUSTED, "npm test", null).why)).toContain("holds only where it runs confined");
  });

  test("a trusted project still covers the agent's own edits, and a confined session's trust does not", () => {
    const verdict = (rule: object, path: string) =>
      judge({ allowlist: [rule] }, "", null, { action: { type: "write", path, content: "" } }).verdict;
    expect(verdict(TRUST, "a.txt")).toBe("allow");
    expect(verdict({ trust: true, session: "s", confined: true }, join(home, ".zshrc"))).toBe("ask");
  });

  test.each([
    [{ denylist: [{ pattern: "npm", confined: true }] }, "confined belongs in an allowlist"],
    [{ allowlist: [{ host: "example.com", confined: true }] }, "cannot go with host"],
  ])("is refused where it would mean nothing", (block, message) => {
    expect(() => judge(block, "ls")).toThrow(message);
  });
});

describe("what a card offers", () => {
  test("every grant of a confined card is confined", () => {
    expect(judge(STARTER, "npm test").offer).toMatchObject({
      always: [{ name: "npm", confined: true }],
      exact: [{ confined: true }],
      project: { impact: "work", within: cwd, confined: true },
      trust: true,
      confined: true,
    });
  });

  test.each(["npm test", "frobnicate", "$CMD", "cd ~/code/other && make test"])("trust lets %s run", (command) => {
    expect(outcome(judge(after(STARTER, command, "project"), command))).toBe("allow confined");
  });

  test.each(["git pull", "npm run deploy", "npm install left-pad"])("no trust is offered for %s", (command) => {
    expect(judge(STARTER, command).offer.project).toBeUndefined();
  });

  test("home is no project", () => {
    const judgement = judge(STARTER, "npm test", AGENT, { cwd: home });
    expect(judgement).toMatchObject({ confined: true, profile: { projects: [], viewed: [] } });
    expect(judgement.offer.project).toBeUndefined();
  });
});

describe("a person's command", () => {
  each("allow", RELEASED, "npm test \n git status", PERSON);
  each("allow", allowing(TRUSTED, "npm test"), "npm test \n ls", PERSON);
  each("ask", RELEASED, "$CMD \n frobnicate", PERSON);
  each("allow confined", TRUSTED, "npm test \n $CMD \n frobnicate", PERSON);
  each("ask", TRUSTED, "npm test && git push origin topic \n git pull", PERSON);

  test("its card grants as ever, but for trust in the project", () => {
    const { offer, confined } = judge(STARTER, "npm test", PERSON);
    expect(confined).toBeUndefined();
    expect(offer).toEqual({ ...judge(STARTER, "npm test", null).offer, project: { ...TRUST, within: cwd } });
  });
});

describe("once an agent can no longer confine", () => {
  each("ask", allowing(RELEASED, "npm", { trust: true, session: "s" }), "npm test \n git status \n mkdir x", LOST);
  each("allow", TRUSTED, "ls \n cat a.txt \n gh pr view", LOST);
  each("allow", after(TRUSTED, "git push origin topic"), "git commit -m x && git push origin topic", LOST);
  each("allow", allowing(STARTER, { pattern: "npm", confined: false }), "npm test", LOST);
  each("allow", RELEASED, "npm test", { ...LOST, byPerson: true });
  each("allow", RELEASED, "npm test", { cannotConfine: LOST.cannotConfine });

  test("the card says why, and offers nothing that lasts", () => {
    const { why, offer } = judge(TRUSTED, "npm test", LOST);
    expect(phraseText(why)).toContain(LOST.cannotConfine);
    expect(offer).toEqual({ always: [], exact: [], trust: true, confined: false });
  });
});

describe("processes and ports", () => {
  const JOBS = { ...AGENT, hasConfinedJobs: true };
  each(
    "allow confined",
    TRUSTED,
    "ps aux | grep vite \n lsof -i :3000 \n kill 41 \n pkill -f vite \n kill $(lsof -t -i :3000)",
    JOBS,
  );
  each("allow confined", STARTER, "ps aux \n curl localhost:3000; lsof -i :3000", JOBS);
  each("ask confined", STARTER, "kill 41", JOBS);
  each("allow", TRUSTED, "curl localhost:3000 \n docker ps; lsof -i :3000", JOBS);
  each("ask", allowing(TRUSTED, "kill"), "kill 41; docker ps", JOBS);
  each("ask", TRUSTED, "kill 41 \n pkill -f vite");
  each("allow confined", TRUSTED, "npm start & sleep 1; curl localhost:3000; pkill -f vite");
});

describe("the profile", () => {
  const profile = (block: Block, command: string, more = {}) => judge(block, command, AGENT, more).profile;

  test("is small for plain work", () => {
    const none = { viewed: [], reads: [], writes: [], deniedReads: [], deniedWrites: [] };
    expect(profile(TRUSTED, "npm test")).toEqual({ projects: [cwd], scratch: [scratch], ...none });
  });

  test("has the rules of this agent, session and machine, with links and ~ resolved", () => {
    symlinkSync(join(home, "vault"), join(home, "link"));
    const block = {
      allowlist: [
        TRUST,
        { reads: "~/link/**" },
        { writes: "~/out/**", session: "s" },
        { writes: "$PROJECT/dist/**" },
        { reads: "/a/**", session: "another" },
        { reads: "/b/**", machine: "another" },
        { reads: "/c/**", expiresAt: new Date(NOW).toISOString() },
      ],
      denylist: [{ reads: "**/*.pem" }, { writes: "$PROJECT/site/**" }],
    };
    expect(profile(block, "npm test")).toMatchObject({
      reads: [`${home}/vault/**`],
      writes: [`${home}/out/**`],
      deniedReads: ["**/*.pem"],
      deniedWrites: [`${cwd}/site/**`],
    });
    expect(outcome(judge(block, "npm test > ~/out/log"))).toBe("allow confined");
    expect(profile(block, "cd ../tree && npm test")?.deniedWrites).toEqual([`${cwd}/site/**`, `${worktree}/site/**`]);
  });

  test("has the trees that the command works in, and no other trusted project", () => {
    const both = allowing(TRUSTED, { ...TRUST, within: other });
    expect(profile(both, "npm test")?.projects).toEqual([cwd]);
    expect(profile(both, "cd ../tree && npm test")?.projects).toEqual([worktree, cwd]);
    expect(profile(both, "make -C ~/code/other test")?.projects).toEqual([other, cwd]);
    expect(profile(both, "npm test > ~/code/other/log")?.projects).toEqual(expect.arrayContaining([cwd, other]));
  });

  test("a rule for a program does not open another project to this one's code", () => {
    const block = allowing(TRUSTED, "make test");
    expect(outcome(judge(block, "cd ~/code/other && make test"))).toBe("allow confined");
    const both = "(cd ~/code/other && make test); ./build.sh";
    expect(outcome(judge(block, both))).toBe("ask confined");
    expect(outcome(judge(after(block, both), both))).toBe("allow confined");
    expect(outcome(judge(block, "cd ~/code/other && make test > log"))).toBe("ask confined");
    expect(profile(block, "cd ~/.ssh && make test")?.projects).not.toContain(join(home, ".ssh"));
  });

  test("has what the command shows that it reads or lists, which needs a rule or a card", () => {
    const notes = join(home, "work/notes.txt");
    expect(judge(TRUSTED, "cat ../notes.txt; npm test")).toMatchObject({ verdict: "ask", profile: { reads: [notes] } });
    expect(judge(allowing(TRUSTED, "cat"), "cat ../notes.txt; npm test")).toMatchObject({
      verdict: "allow",
      profile: { reads: [notes] },
    });
    const listing = "ls ../docs; npm test";
    expect(judge(TRUSTED, listing)).toMatchObject({ verdict: "ask", profile: { reads: [`${home}/work/docs/**`] } });
    expect(outcome(judge(after(TRUSTED, listing), listing))).toBe("allow confined");
    expect(judge(TRUSTED, "ls ../absent /usr; npm test")).toMatchObject({ verdict: "allow", profile: { reads: [] } });
  });

  test("stays small under thousands of rules, and still opens what the command shows", () => {
    const many = Array.from({ length: 2000 }, (_, n) => ({ writes: `/srv/site-${n}/**`, request: "k7m2pq" }));
    const { writes = [] } = profile(allowing(TRUSTED, ...many), "npm test > /srv/site-1999/log") ?? {};
    expect(writes).toHaveLength(201);
    expect(writes).toContain("/srv/site-1999/**");
  });
});

test("what is allowed unconfined was allowed without confinement too, and runs none of the project's code", () => {
  const parts = fc.oneof(
    everyday,
    roundabout,
    fc.constantFrom("npm test", "./build.sh", "$X", "git push origin topic", "gh pr list", "git add -A", "ls ~/code"),
  );
  const commands = fc.tuple(fc.array(parts, { minLength: 1, maxLength: 3 }), fc.constantFrom(" && ", "; ", " | "));
  const rules = ["git push *", "a", { writes: "~/z/**" }];
  fc.assert(
    fc.property(commands, fc.boolean(), ([some, joint], isNew) => {
      const command = some.join(joint);
      const { verdict, confined, profile, evidence } = judge(allowing(isNew ? TRUSTED : RELEASED, ...rules), command);
      if (confined) expect(profile?.projects.concat(profile.viewed)).not.toContain(home);
      if (verdict !== "allow" || confined) return;
      expect(judge(allowing(RELEASED, ...rules), command, null).verdict).toBe("allow");
      const isCode = ({ effect }) =>
        effect.kind === "opaque" ||
        (effect.kind === "run" && (effect.guessed || effect.script || effect.name === "npm"));
      expect(evidence.effects.filter(isCode)).toEqual([]);
    }),
    seeded(4000),
  );
});
