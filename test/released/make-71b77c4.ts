// How the fixture of release 71b77c4 came about: a team's hub with agents of its own, and a laptop that has joined it.
// The hub runs on SQLite, and is then moved into PostgreSQL and run there, so both dumps hold the same records.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Cluster } from "../rigs/postgres.js";
import { freePort, HubSandbox } from "../support/hub.js";
import { Running } from "../support/process.js";
import { endProcessesOf } from "../support/remote-machine.js";
import { Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";
import { RunningRelease } from "./running-release.js";
import { filesIn, save, write } from "./save.js";

type Hub = RunningRelease<HubSandbox>;

const PROGRAMS = "ls git npm python3 curl kubectl terraform report backup deploy lint rollout";
const QUESTIONS = [
  { question: "Which region?", options: [{ label: "north" }, { label: "south" }] },
  { question: "Which size?", options: [{ label: "small" }, { label: "large" }] },
];

function furnish(box: Sandbox) {
  for (const name of PROGRAMS.split(" ")) box.program(name);
  for (const name of ["claude", "codex", "gemini"]) box.program(name, `printf '%s\\n' "$@" >> ${name}-resumed`);
  write(join(box.project, "tools/seed.py"), 'print("seeded")\n');
}

async function setUpHub(release: Hub) {
  const { box, rig } = release;
  furnish(box);
  write(join(box.home, "notes/plan.md"), "# Plan\n");
  write(join(box.home, ".claude/settings.json"), '{ "model": "opus" }\n');
  box.port = await freePort();
  box.writeState(".env", `TELEGRAM_BOT_TOKEN=${rig.token}\n`).writeConfig({
    hub: { listen: `127.0.0.1:${box.port}`, ...box.certificate },
    people: {
      ana: { telegram: rig.users.alice, groups: ["sre"] },
      ben: { telegram: rig.users.bob, groups: ["sre"] },
      cy: { telegram: rig.users.mallory, groups: ["sre"] },
    },
    channels: {
      telegram: { token: "${TELEGRAM_BOT_TOKEN}", apiUrl: rig.apiUrl, chats: [rig.chatId], approvers: ["sre"] },
    },
    agents: { slow: { timeout: "1s" } },
  });
  box.writePolicy('// Ask the team before you loosen this.\n{ "version": 1 }\n');
  for (const agent of ["claude-code", "codex", "gemini"]) await release.sayso("install", agent);
  for (const rule of [
    ["lint", "--agent", "*"],
    ["git push --force", "--deny", "--reason", "open a pull request"],
    ["--writes", "~/vault/**", "--deny"],
    ["report --all", "--ask"],
    ["terraform apply", "--ask", "--approvals", "2", "--approvers", "sre", "--not-owner"],
  ]) {
    await release.sayso("rules", "add", ...rule);
  }
  await box.serve();
}

async function addMachines({ box }: Hub) {
  const tokens = {
    laptopToken: await box.addToken("laptop", "--owner", "cy"),
    ciToken: await box.addToken("ci", "--agents", "ci-*", "--for", "90d"),
    lapsedToken: await box.addToken("lapsed", "--for", "1s"),
    lostToken: await box.addToken("lost", "--owner", "ben"),
  };
  await box.cli(["machines", "remove", "lost"]);
  return tokens;
}

async function joinLaptop(release: Hub, laptop: Sandbox, token: string) {
  furnish(laptop);
  release.installIn(laptop);
  await release.saysoIn(laptop, "join", release.box.url, "--token", token, "--ca", release.box.certificate.cert);
  await release.saysoIn(laptop, "install", "claude-code", "--park-after", "2m");
}

async function grantEachKind(release: Hub) {
  const always = [
    "ls -l",
    "report weekly",
    "python3 tools/seed.py",
    "git push origin topic",
    "kubectl --context staging rollout restart deployment/web",
    "curl -s https://status.example.com/",
    "RAILS_ENV=test npm run build",
    "echo done > out/log.txt",
    { type: "read", path: join(release.box.home, "notes/plan.md") },
    { type: "fetch", urls: ["https://docs.example.com/guide"] },
    { type: "tool", server: "tracker", name: "list_issues", input: {} },
  ];
  for (const what of always) await release.grant(what, "allow-always");
  await release.grant("deploy staging", "allow-exact");
  await release.grant("npm test", "allow-project", { agent: "builder" });
  await release.grant("npm test", "allow-session", { session: "granted" });
  await release.grant("backup now", "allow-for", { session: "timed" }, { duration: "2h" });
  await release.grant("deploy trusted", "trust", { session: "trusted" }, { duration: "2h" });
  await release.grant("deploy spent", "allow-once");
  for (const command of ["git push --force", "lint src", "report weekly"]) await release.post(command);
}

/** Posts from the laptop with the release's typed client, in a process that then ends. */
async function postFrom(release: Hub, laptop: Sandbox, command: string, fields = {}) {
  const script = `const { SaysoClient } = await import(process.argv[1]);
    console.log(JSON.stringify(await new SaysoClient().ask(JSON.parse(process.argv[2]))));`;
  const request = JSON.stringify({ command, cwd: laptop.project, agent: "claude-code", ...fields });
  const args = ["--input-type=module", "-e", script, join(release.places.sayso, "../client.js"), request];
  return JSON.parse((await laptop.spawn(process.execPath, args).done).stdout).id;
}

async function press({ rig }: Hub, id: string, label: string, ...users: number[]) {
  const card = await waitFor(() => rig.messages.find(({ buttons }) => buttons[0]?.data.startsWith(id)), 600_000);
  for (const user of users) assert((await rig.click(card, label, user)).acked);
  return id;
}

/** Gives the ids of the requests that are left unfinished on the hub's own machine. */
async function workOnHub(release: Hub) {
  const { box, rig } = release;
  const { alice, bob } = rig.users;
  const agent = box.spawn("/bin/sleep", ["600"]);
  const parking = { agent: "claude-code", session: "parked", resume: "decision", pid: agent.child.pid };
  const ids = {
    expired: await release.ask("deploy late", { agent: "slow" }),
    denied: await release.decide("deploy friday", "deny", {}, { reason: "not on a Friday\t\\ 😀" }),
    once: await release.decide("python3 tools/seed.py && deploy once", "allow-once"),
    voted: await press(release, await release.ask("terraform apply voted.plan"), "Allow once", alice, bob),
    open: await release.ask("git commit -m 'open card'", {
      session: "open",
      callId: "call-1",
      purpose: "save the work",
    }),
    secret: await release.ask("deploy --token=s3cr3t-v4lue-0123", { agent: "builder" }),
    edit: await release.ask({ type: "write", path: "todo.md", content: "one\n" }, { agent: "writer", session: "open" }),
    question: await press(release, await release.ask({ type: "question", questions: QUESTIONS }), "2. south", alice),
    parked: await release.ask("deploy parked", parking),
  };
  await agent.kill();
  const report = { cwd: box.project, session: "idle", event: "finished", text: "All green" };
  assert.equal((await box.call("agent", "POST", "/v1/sessions", report)).status, 200);
  // The first three of a burst get their own cards, and the rest share one.
  const burst = [];
  for (const place of ["a", "b", "c", "d", "e"]) burst.push(await release.ask(`rollout ${place}`, { agent: "fleet" }));
  return { ...ids, burst };
}

async function workOnLaptop(release: Hub, laptop: Sandbox) {
  const { alice } = release.rig.users;
  await press(release, await postFrom(release, laptop, "backup photos"), "Allow always", alice);
  await postFrom(release, laptop, "backup photos");
  const poll = await press(
    release,
    await postFrom(release, laptop, "terraform apply", { session: "poll" }),
    "Allow once",
    alice,
  );
  const agent = laptop.spawn("/bin/sleep", ["600"]);
  const { pid } = agent.child;
  const parkedAway = await postFrom(release, laptop, "deploy away", { session: "away", resume: "decision", pid });
  await agent.kill();
  return { poll, parkedAway, parkedAwayPid: pid };
}

/** Has every pending request reminded of, without the wait of ten minutes. */
async function remind(release: Hub) {
  const file = join(release.box.stateDir, "config.json");
  const config = readFileSync(file, "utf8");
  release.box.writeConfig({ ...JSON.parse(config), requests: { remindAfter: "1s" } });
  await release.untilNone(
    "select 1 from requests where status = 'pending' and id not in (select request_id from reminders)",
  );
  release.box.writeConfig(config);
}

async function dumpPostgres(release: Hub) {
  const trail = await release.box.audit();
  const cluster = await Cluster.create();
  try {
    const database = await cluster.createDatabase();
    await release.sayso("migrate", "--to", database);
    release.box.writeConfig({
      ...JSON.parse(readFileSync(join(release.box.stateDir, "config.json"), "utf8")),
      database,
    });
    await release.box.serve();
    await release.rig.ready();
    await release.box.daemon.kill("SIGTERM");
    assert.deepEqual(await release.box.audit(), trail);
    const dump = await new Running("pg_dump", ["--schema=sayso", "--inserts", "--no-owner", database], {}).done;
    assert.equal(dump.status, 0, dump.stderr);
    // Only psql reads the lines that start with a backslash, and the comments name this machine's server.
    return dump.stdout.replace(/^(--.*|\\(un)?restrict .*|)\n/gm, "");
  } finally {
    await cluster.close();
  }
}

export async function make71b77c4(program: string, output: string) {
  const [release, laptop] = [await RunningRelease.begin(program, new HubSandbox()), new Sandbox()];
  const { box, rig } = release;
  try {
    await setUpHub(release);
    const tokens = await addMachines(release);
    await joinLaptop(release, laptop, tokens.laptopToken);
    await grantEachKind(release);
    const ids = { ...(await workOnHub(release)), ...(await workOnLaptop(release, laptop)) };
    await remind(release);
    endProcessesOf(laptop);
    await release.stop();
    const texts = {
      ...filesIn(box, "files"),
      ...filesIn(laptop, "laptop"),
      ...(await release.records(rig.chatId, ids)),
      "machines.json": await release.sayso("machines", "list", "--json"),
    };
    texts["postgres.sql"] = await dumpPostgres(release);
    const certificate = readFileSync(box.certificate.cert, "utf8");
    const places = { ...release.places, ...tokens, laptop: laptop.root, listen: `127.0.0.1:${box.port}`, certificate };
    save(output, texts, places, release.hashed());
  } finally {
    endProcessesOf(laptop);
    await Promise.all([release.close(), laptop.close()]);
  }
}
