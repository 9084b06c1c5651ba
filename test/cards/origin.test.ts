import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { shortPath } from "../../src/cards/origin.js";
import { handleOf } from "../../src/model/session.js";
import { test } from "../support/fixtures.js";
import { cardText } from "./card-text.js";

const cardOf = async (box, command, fields = {}) => cardText(box, (await box.ask(command, fields)).id);

test("a card names the branch, in a worktree too, and a cron job by its name", async ({ box }) => {
  const [shop, tree] = [join(box.home, "shop"), join(box.home, "tree")];
  mkdirSync(shop);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: shop, env: box.env });
  git("init", "-qb", "fix/login");
  git("commit", "-q", "--allow-empty", "-m", "start");
  git("worktree", "add", "-qb", "other", tree);
  await box.serve();
  expect(await cardOf(box, "uname", { cwd: shop, session: "s" })).toMatch(/^uname\n.* in ~\/shop, branch fix\/login/s);
  expect(await cardOf(box, "uname", { cwd: tree, session: "s" })).toContain(
    `in ~/tree, branch other, session ${handleOf({ agent: "main", session: "s" })}\n`,
  );
  expect(await cardOf(box, "uname", { kind: "cron", session: "agent:main:cron:backup" })).toContain(
    ", cron job backup, session ",
  );
});

test("a cron job is never named by a UUID, on its card or in its grant", async ({ box }) => {
  const uuid = "0b9c1f52-7a44-4c1e-9d6b-3f2a8e5c7d10";
  await box.serve();
  const { id } = await box.ask("uname", { kind: "cron", session: `agent:main:cron:${uuid}`, job: "Nightly report" });
  expect(cardText(box, id, true)).toMatch(/cron job Nightly report, .*but only for the job Nightly report\n/s);
  await box.decide(id, "allow-session");
  expect((await box.cli(["rules", "list"])).stdout).toContain("only for the job Nightly report");
  const run = await box.ask("date", { kind: "cron", session: uuid });
  expect(cardText(box, run.id, true)).toMatch(/cron job project, .*but only in this run of the job project\n/s);
  const named = box.start(["run", "--kind", "cron", "--", "whoami"], { env: { SAYSO_JOB: "audit" } });
  const [, namedId] = await named.waitForOutput(/request (\w{6})/);
  expect(cardText(box, namedId)).toContain(", cron job audit\n");
});

test("only the home directory itself is written as ~", () => {
  const short = (path, home) => shortPath(path, { workplace: { home } });
  expect([short("/home/a/x", "/home/a"), short("/home/ab/x", "/home/a"), short("/x", "/")]).toEqual([
    "~/x",
    "/home/ab/x",
    "/x",
  ]);
});

test("a card tells a deed once, and two deeds on one file both", async ({ box }) => {
  await box.serve();
  expect(await cardOf(box, "touch a.txt")).toContain("Local work: writes a.txt\n");
  expect(await cardOf(box, "rm a.txt b.txt")).toContain("Local work: deletes a.txt; deletes b.txt\n");
  expect(await cardOf(box, "shred a.txt")).toContain("overwrites a.txt for good");
});
