// Makes a fixture by using a release as a person would. A fixture is made once, and never edited to make a test pass.
//
//   node scripts/run-ts.js test/released/make.ts PATH/TO/dist/sayso.cjs test/released/NAME
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";
import { fill, isHashedIn, markHashes, markPlacesAndTimes } from "./placeholders.js";

const [release, output] = [realpathSync(process.argv[2]), resolve(process.argv[3])];

class ReleaseSandbox extends Sandbox {
  start(args: string[]) {
    const env = { HASH_LOG: join(this.root, "hashes") };
    return this.spawn(process.execPath, ["--require", resolve("test/released/record-hashes.cjs"), release, ...args], {
      env,
    });
  }
}

const box = new ReleaseSandbox();
const rig = await startTelegram();
const ledgerFile = join(box.stateDir, "ledger.sqlite");
// No program of this machine may enter a grant or a fingerprint.
box.env.PATH = box.bin;

function write(file: string, text: string, mode = 0o644) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode });
}

async function sayso(...args: string[]) {
  const { status, stdout, stderr } = await box.cli(args);
  assert.equal(status, 0, stderr);
  return stdout;
}

async function setUp() {
  for (const name of ["ls", "git", "npm", "python3", "report", "backup", "deploy", "lint", "openclaw"])
    box.program(name);
  for (const name of ["claude", "codex", "gemini"]) box.program(name, `printf '%s\\n' "$@" >> ${name}-resumed`);
  for (const name of ["seed.py", "migrate.py"]) write(join(box.project, "tools", name), `print("${name}")\n`);
  write(join(box.project, "release.sh"), "#!/bin/sh\necho released\n", 0o755);
  const permissions = { allow: ["Bash(npm run build:*)"], ask: ["Bash(npm publish:*)"] };
  write(join(box.project, ".claude/settings.local.json"), `${JSON.stringify({ permissions })}\n`);

  const chat = ["--platform", "telegram", "--token", rig.token, "--api-url", rig.apiUrl];
  await sayso("init", ...chat, "--approver", String(rig.users.alice), "--no-service", "--no-agents");
  for (const agent of ["claude-code", "gemini", "openclaw"]) await sayso("install", agent);
  await sayso("install", "codex", "--park-after", "2m");
  await sayso("rules", "import", ".claude/settings.local.json");
  await sayso("rules", "add", "lint", "--agent", "*");
  await sayso("rules", "add", "git push --force", "--deny", "--reason", "open a pull request");
  await sayso("rules", "add", "--writes", "~/vault/**", "--deny");
  await sayso("rules", "add", "report --all", "--ask");

  // A real chat's message ids are far from those that a new loopback server gives out.
  const body = new URLSearchParams({ chat_id: String(rig.chatId), text: "earlier" });
  for (let count = 0; count < 500; count++) {
    await (await fetch(`${rig.apiUrl}/bot${rig.token}/sendMessage`, { method: "POST", body })).text();
  }
}

async function ask(command: string, fields = {}) {
  const { status, id } = await box.ask(command, fields);
  assert.equal(status, "pending", command);
  return id;
}

async function decide(command: string, decision: string, fields = {}, extras = {}) {
  const id = await ask(command, fields);
  assert.equal((await box.decide(id, decision, extras)).status, 200, command);
  return id;
}

async function grant(command: string, decision: string, fields = {}, extras = {}) {
  await decide(command, decision, fields, extras);
  assert.equal((await box.ask(command, fields)).status, "allowed", command);
}

/** Gives the ids of the requests that are left unfinished. */
async function work() {
  await grant("ls -l", "allow-always");
  await grant("report weekly", "allow-always");
  await grant("git status -s", "allow-always");
  await grant("python3 tools/seed.py", "allow-always");
  await grant("echo done > out/log.txt", "allow-always");
  await grant("deploy staging", "allow-exact");
  await grant("npm test", "allow-session", { session: "granted" });
  await grant("backup now", "allow-for", { session: "timed" }, { duration: "2h" });
  await grant("deploy trusted", "trust", { session: "trusted" }, { duration: "2h" });
  await grant("deploy spent", "allow-once");
  await box.ask("git push --force");
  await box.ask("lint src");

  const agent = box.spawn("/bin/sleep", ["600"]);
  const parking = { agent: "claude-code", session: "parked", resume: "decision", pid: agent.child.pid };
  const ids = {
    denied: await decide("deploy friday", "deny", {}, { reason: "not on a Friday" }),
    once: await decide("deploy once", "allow-once"),
    onceScript: await decide("python3 tools/migrate.py > ../migrate.log && ./release.sh", "allow-once"),
    open: await ask("git commit -m 'open card'", { session: "open", callId: "call-1", purpose: "save the work" }),
    sibling: await ask("git commit --amend"),
    secret: await ask("deploy --token=s3cr3t-v4lue-0123"),
    parked: await ask("deploy parked", parking),
  };
  await agent.kill();
  return ids;
}

function dump(database) {
  const literal = (value) => (typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value));
  const schema = database.prepare("select type, name, sql from sqlite_schema where sql is not null").all();
  const rowsOf = ({ name }) =>
    database
      .prepare(`select * from ${name}`)
      .all()
      .map((row) => `insert into ${name} values (${Object.values(row).map(literal).join(", ")});`);
  const own = schema.filter(({ name }) => name !== "sqlite_sequence");
  return [
    "pragma journal_mode = wal;",
    `pragma user_version = ${database.prepare("pragma user_version").get().user_version};`,
    ...own.map(({ sql }) => `${sql};`),
    ...own.filter(({ type }) => type === "table").flatMap(rowsOf),
    "delete from sqlite_sequence;",
    ...rowsOf({ name: "sqlite_sequence" }),
    "",
  ].join("\n");
}

/** Every file gets `.txt` after its name, so that no tool takes it for this project's own. */
function save(texts: Record<string, string>) {
  const places = { root: box.root, node: process.execPath, sayso: release, telegram: rig.apiUrl };
  const setting = { places, now: Date.now() };
  const everything = Object.values(texts).join("\n");
  const logged = new Set(readFileSync(join(box.root, "hashes"), "utf8").trim().split("\n"));
  const inputs = [...logged]
    .map((line) => JSON.parse(line))
    .filter((input) => markPlacesAndTimes(input, setting) !== input && isHashedIn(everything, input));
  const hashed = inputs.map((input) => markPlacesAndTimes(input, setting));
  assert(hashed.every((input) => !input.includes("\n")));
  write(join(output, "hashed.txt"), `${hashed.join("\n")}\n`);
  for (const [name, text] of Object.entries(texts)) {
    const marked = markPlacesAndTimes(markHashes(text, inputs), setting);
    assert.equal(fill(marked, setting, hashed), text);
    write(join(output, `${name}.txt`), marked);
  }
}

try {
  await setUp();
  await box.serve();
  const ids = await work();
  const database = new DatabaseSync(ledgerFile);
  await waitFor(() => !database.prepare("select 1 from cards where due = 1").get());
  await box.daemon.kill("SIGTERM");
  const messages = rig.messages.filter(({ chatId }) => chatId === rig.users.alice);
  const files = readdirSync(box.root, { recursive: true, encoding: "utf8" }).filter(
    (name) => statSync(join(box.root, name)).isFile() && !/^hashes$|ledger\.sqlite|\.lock$/.test(name),
  );
  save({
    ...Object.fromEntries(files.map((name) => [`files/${name}`, readFileSync(join(box.root, name), "utf8")])),
    "ledger.sql": dump(database),
    "requests.json": `${JSON.stringify(ids, null, 2)}\n`,
    "chat.jsonl": messages.map((message) => `${JSON.stringify({ ...message, history: [] })}\n`).join(""),
    "audit.jsonl": await sayso("audit", "--json"),
    "rules.json": await sayso("rules", "list", "--json"),
  });
  database.close();
} finally {
  await box.close();
  await rig.close();
}
