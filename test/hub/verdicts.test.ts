// A hub's verdict on another machine's facts, against the verdict on that machine's disk itself.
import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { factsSchema } from "../../src/api/agent-bodies.js";
import { SaysoError } from "../../src/base/error.js";
import { FactSheet } from "../../src/client/fact-sheet.js";
import { Hub } from "../../src/client/hub.js";
import { HostJudge } from "../../src/judge/judge.js";
import { FactsWanted } from "../../src/protocol/facts.js";
import { parsePolicy } from "../../src/store/store.js";
import { NOW, Project } from "../judge/project.js";
import { everyday, roundabout, scripted } from "../shell/commands.js";
import { sampled, seeded } from "../support/generated.js";

const { seed, numRuns } = seeded(150);

const project = new Project();
afterAll(() => project.remove());
for (const file of ["x", "y", "d/x", "d/e/x", ".h", "../away/deep/x", "venv/bin/activate"]) project.write(file, "b\n");
for (const name of ["a", "b", "f"]) project.write(join(project.bin, name), "#!/bin/sh\n", 0o755);
project.write(".git/HEAD", "ref: refs/heads/main\n");
symlinkSync("../away/deep", join(project.cwd, "l"));
symlinkSync(project.stateDir, join(project.cwd, "m"));

const snapshotOf = (block) => parsePolicy("policy", project.fill(JSON.stringify({ agents: { main: block } })));
const RULES = {
  allowlist: ["a", "/usr/bin/cp", { impact: "look" }, { impact: "work", within: "~/project" }, { writes: "~/z/**" }],
  asklist: ["b x", { impact: "destroy" }, { writes: "~/project/l/**" }],
  denylist: ["f", { writes: "~/vault/**" }, { writes: "~/project/d/e/**" }],
};

const fail = () => {
  throw new Error("the hub looked at its own disk");
};
const hubsOwn = { home: "/hub", bsd: false, scratch: [], inspect: fail, list: fail, gitLink: fail, digest: fail };
const hubJudge = new HostJudge({ host: hubsOwn, stateDir: "/hub/.sayso" });

/** The real requester's half and the real judge, with only the network left out. */
async function onHub(subject, snapshot, host = project.host) {
  const sent: string[] = [];
  const call = async ({ body }) => {
    sent.push(JSON.stringify(body.facts));
    const facts = factsSchema.parse(JSON.parse(sent.at(-1)));
    const { wanted, ...assessment } = hubJudge.assess({ ...subject, machine: "m", facts }, snapshot, NOW, "always");
    if (!wanted) return assessment;
    expect(assessment).toMatchObject({ verdict: "deny", failed: true });
    throw new FactsWanted(wanted);
  };
  const hub = new Hub({ call }, { stateDir: project.stateDir }, host);
  return { assessment: await hub.callWithFacts({ method: "POST", path: "", body: subject }), sent };
}

function onDisk(subject, snapshot, host = project.host) {
  const { stateDir } = project;
  return new HostJudge({ host, stateDir, configFile: join(stateDir, "config.json") }).assess(
    subject,
    snapshot,
    NOW,
    "always",
  );
}

test.each(Object.entries({ everyday, roundabout, scripted }))("%s commands are assessed alike", async (_, commands) => {
  const snapshot = snapshotOf(RULES);
  const verdicts = new Set();
  const property = fc.asyncProperty(commands, fc.boolean(), fc.boolean(), async (command, bsd, canConfine) => {
    const [subject, host] = [project.subject(command, { confining: { canConfine } }), { ...project.host, bsd }];
    const { assessment } = await onHub(subject, snapshot, host);
    expect(assessment).toEqual(onDisk(subject, snapshot, host));
    verdicts.add(assessment.verdict);
  });
  await fc.assert(property, { seed, numRuns });
  expect(verdicts.size).toBeGreaterThan(1);
});

test("the labelled cases are assessed alike", async () => {
  const lines = readFileSync(new URL("../judge/cases.jsonl", import.meta.url), "utf8").trim();
  for (const { policy, always = [], command } of sampled(lines.split("\n")).map((line) => JSON.parse(line))) {
    const [subject, snapshot] = [project.subject(command), snapshotOf(project.afterAlways(policy, always))];
    expect((await onHub(subject, snapshot)).assessment, command).toEqual(onDisk(subject, snapshot));
  }
});

test("actions are assessed alike", async () => {
  const snapshot = snapshotOf(RULES);
  for (const path of [
    "x",
    "new/file",
    "l/x",
    "m/exec-approvals.json",
    "../vault/f",
    ".claude/settings.json",
    "/etc/hosts",
  ]) {
    for (const action of [
      { type: "write", path, content: "text" },
      { type: "read", path },
    ]) {
      const subject = project.subject("", { action, command: undefined });
      expect((await onHub(subject, snapshot)).assessment).toEqual(onDisk(subject, snapshot));
    }
  }
});

test("a deny rule follows a link that is repointed between two posts, and each runner's own home", async () => {
  const snapshot = snapshotOf({ security: "full", denylist: [{ writes: "~/current/**" }] });
  const verdict = async (path, host) =>
    (await onHub(project.subject(`touch ${path}`), snapshot, host)).assessment.verdict;
  const link = join(project.home, "current");
  for (const [target, other] of [
    ["one", "two"],
    ["two", "one"],
  ]) {
    mkdirSync(join(project.home, target), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(target, link);
    expect([await verdict(`~/${target}/f`), await verdict(`~/${other}/f`)]).toEqual(["deny", "allow"]);
  }
  const elsewhere = { ...project.host, home: join(project.root, "outside") };
  expect([await verdict("~/current/f", elsewhere), await verdict(`${link}/f`, elsewhere)]).toEqual(["deny", "allow"]);
});

test("a disk that cannot be read denies, with the cause", async () => {
  const inspect = (path) => {
    if (path.endsWith("/d")) throw new SaysoError("disk_unreadable", "reading it gave EIO");
    return project.host.inspect(path);
  };
  const { assessment } = await onHub(project.subject("touch d/x"), snapshotOf({ security: "full" }), {
    ...project.host,
    inspect,
  });
  expect(assessment).toMatchObject({ verdict: "deny", why: [{ text: expect.stringContaining("EIO") }] });
});

test("no file's content is sent, even to a hub that asks for it", async () => {
  project.write("job.sh", "echo the-content\n");
  const { sent } = await onHub(project.subject("sh job.sh"), snapshotOf({}));
  expect(sent.at(-1)).toContain('"digest"');
  expect(sent.join()).not.toContain("the-content");
  const question = { ask: "gitLink", path: join(project.cwd, "job.sh") } as const;
  expect(() => new FactSheet(project.host).answer([question])).toThrow("does not send");
});
