// A push's card, with real git, for a requester on the daemon's machine and for one on a hub's.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { listCommits } from "../../src/client/commits.js";
import { test } from "../support/fixtures.js";
import { HubSandbox } from "../support/hub.js";
import { cardText } from "./card-text.js";

/** `main` is on the remote, and `fix` has seven commits more. It gives a way to run more in the project. */
function makeRepository(box) {
  const env = { ...box.env, EMAIL: "a@example.com", GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a" };
  const sh = (script: string) => execFileSync("sh", ["-ec", script], { cwd: box.project, env, stdio: "pipe" });
  sh(`git init -q --bare ../origin.git; git init -qb main; git remote add origin ../origin.git
    git commit -q --allow-empty -m start; git push -q origin main; git checkout -qb fix
    for n in 1 2 3 4 5 6 7; do git commit -q --allow-empty -m "Step $n"; done`);
  return sh;
}

const asker = (box, options = {}) => {
  const client = new SaysoClient({ stateDir: box.stateDir, ...options });
  return (command: string) => client.ask({ command, cwd: box.project, path: "/usr/bin:/bin", session: "s" });
};

describe.concurrent("a push's card", () => {
  test("lists its commits only where they are known", async ({ box }) => {
    const sh = makeRepository(box);
    await box.serve();
    const cardFor = async (command: string) => cardText(box, (await asker(box)(command)).id);
    expect(await cardFor("git push -u origin fix 2>&1 | tail -3")).toMatch(
      /pushes fix to origin\n7 commits ahead of origin as last fetched\n\w+ Step 7\n(.*\n){3}\w+ Step 3\nand 2 more\n/,
    );
    sh("git push -qu origin fix; git commit -q --allow-empty -m 'Use --token=abc123def456ghi789'");
    expect(await cardFor("git push")).toMatch(
      /\n1 commit ahead of origin\/fix as last fetched\n\w+ Use --token=\*\*\*\n/,
    );
    expect(await cardFor("git -C . push -f origin HEAD:main")).toContain("8 commits ahead of origin/main");
    expect(await cardFor("git push origin main")).toContain("No commits ahead of origin/main");
    expect(await cardFor("git add -A && git commit -m x && git push")).toContain("plus what this command commits");
    const unknown = ["git commit --amend -m x && git push", "git checkout main && git push", "git push --all"];
    for (const command of [
      ...unknown,
      "git push origin :fix",
      "git push ../origin.git fix",
      "git push origin fix main",
    ])
      expect(await cardFor(command), command).not.toContain("ahead of");
    sh("git config remote.origin.push refs/heads/main");
    expect(await cardFor("git push origin")).not.toContain("ahead of");
  });

  test.for(["locally", "through a hub"])(
    "allows only the commits that it listed, %s",
    async (where, { onTestFinished }) => {
      const box = new HubSandbox();
      onTestFinished(() => box.close());
      const sh = makeRepository(box);
      await box.serveHub();
      const hub = { url: box.url, ca: box.certificate.cert, token: await box.addToken("laptop") };
      const ask = asker(box, where === "locally" ? {} : hub);
      const first = await ask("git push origin fix");
      expect(cardText(box, first.id)).toContain("7 commits");
      sh("git commit -q --allow-empty -m Later");
      await box.decide(first.id, "allow-once");
      expect(await ask("git push origin fix")).toMatchObject({
        status: "denied",
        message: expect.stringContaining("branch has moved"),
      });
      const second = await ask("git push origin fix");
      expect(cardText(box, second.id)).toMatch(/8 commits.*\n\w+ Later\n/);
      await box.decide(second.id, "allow-once");
      expect((await ask("git push origin fix")).status).toBe("allowed");
    },
  );

  test("is read without running a program that the repository names, or believing a replaced history", async ({
    box,
  }) => {
    const sh = makeRepository(box);
    const ran = join(box.root, "ran");
    box.program("planted", `touch '${ran}'`);
    sh(`git replace --graft HEAD main; git config log.showSignature true
      for key in core.fsmonitor core.pager core.sshCommand gpg.program; do git config $key '${box.bin}/planted'; done`);
    const push = { directory: box.project, branch: "fix", pin: "" };
    expect(await listCommits(push)).toMatchObject({ total: 7 });
    sh(`git config remote.origin.promisor true; git config remote.origin.uploadpack '${box.bin}/planted'
      echo ${"1".repeat(40)} > .git/refs/heads/fix`);
    expect(await listCommits(push)).toBeUndefined();
    expect(existsSync(ran)).toBe(false);
  });
});
