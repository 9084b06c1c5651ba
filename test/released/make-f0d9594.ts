// How the fixture of release f0d9594 came about: one daemon with one approver, and all four agents installed.
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.js";
import { RunningRelease } from "./running-release.js";
import { filesIn, save, write } from "./save.js";

async function setUp(release: RunningRelease) {
  const { box, rig } = release;
  for (const name of ["ls", "git", "npm", "python3", "report", "backup", "deploy", "lint", "openclaw"])
    box.program(name);
  for (const name of ["claude", "codex", "gemini"]) box.program(name, `printf '%s\\n' "$@" >> ${name}-resumed`);
  for (const name of ["seed.py", "migrate.py"]) write(join(box.project, "tools", name), `print("${name}")\n`);
  write(join(box.project, "release.sh"), "#!/bin/sh\necho released\n", 0o755);
  const permissions = { allow: ["Bash(npm run build:*)"], ask: ["Bash(npm publish:*)"] };
  write(join(box.project, ".claude/settings.local.json"), `${JSON.stringify({ permissions })}\n`);

  const chat = ["--platform", "telegram", "--token", rig.token, "--api-url", rig.apiUrl];
  await release.sayso("init", ...chat, "--approver", String(rig.users.alice), "--no-service", "--no-agents");
  for (const agent of ["claude-code", "gemini", "openclaw"]) await release.sayso("install", agent);
  await release.sayso("install", "codex", "--park-after", "2m");
  await release.sayso("rules", "import", ".claude/settings.local.json");
  await release.sayso("rules", "add", "lint", "--agent", "*");
  await release.sayso("rules", "add", "git push --force", "--deny", "--reason", "open a pull request");
  await release.sayso("rules", "add", "--writes", "~/vault/**", "--deny");
  await release.sayso("rules", "add", "report --all", "--ask");
}

/** Gives the ids of the requests that are left unfinished. */
async function work(release: RunningRelease) {
  const { box } = release;
  await release.grant("ls -l", "allow-always");
  await release.grant("report weekly", "allow-always");
  await release.grant("git status -s", "allow-always");
  await release.grant("python3 tools/seed.py", "allow-always");
  await release.grant("echo done > out/log.txt", "allow-always");
  await release.grant("deploy staging", "allow-exact");
  await release.grant("npm test", "allow-session", { session: "granted" });
  await release.grant("backup now", "allow-for", { session: "timed" }, { duration: "2h" });
  await release.grant("deploy trusted", "trust", { session: "trusted" }, { duration: "2h" });
  await release.grant("deploy spent", "allow-once");
  await box.ask("git push --force");
  await box.ask("lint src");

  const agent = box.spawn("/bin/sleep", ["600"]);
  const parking = { agent: "claude-code", session: "parked", resume: "decision", pid: agent.child.pid };
  const ids = {
    denied: await release.decide("deploy friday", "deny", {}, { reason: "not on a Friday" }),
    once: await release.decide("deploy once", "allow-once"),
    onceScript: await release.decide("python3 tools/migrate.py > ../migrate.log && ./release.sh", "allow-once"),
    open: await release.ask("git commit -m 'open card'", {
      session: "open",
      callId: "call-1",
      purpose: "save the work",
    }),
    sibling: await release.ask("git commit --amend"),
    secret: await release.ask("deploy --token=s3cr3t-v4lue-0123"),
    parked: await release.ask("deploy parked", parking),
  };
  await agent.kill();
  return ids;
}

export async function makeF0d9594(program: string, output: string) {
  const release = await RunningRelease.begin(program, new Sandbox());
  try {
    await setUp(release);
    await release.box.serve();
    const ids = await work(release);
    await release.stop();
    const texts = { ...filesIn(release.box, "files"), ...(await release.records(release.rig.users.alice, ids)) };
    save(output, texts, release.places, release.hashed());
  } finally {
    await release.close();
  }
}
