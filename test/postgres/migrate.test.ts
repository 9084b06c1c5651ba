import { appendFileSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect } from "vitest";
import { ledgerFile } from "../../src/config/state.js";
import { BEGIN } from "../../src/ledger/postgres/locks.js";
import { openPostgres } from "../../src/ledger/postgres/open.js";
import { openSqlite } from "../../src/ledger/sqlite/open.js";
import { channelConfig } from "../adapters/chat/platforms.js";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { digestsIn } from "../cli/copies/files.js";
import { openFixture } from "../released/open.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { PASSWORD } from "../rigs/postgres.js";
import { freePort, HubSandbox } from "../support/hub.js";
import type { Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";
import { test as withDatabase } from "./fixtures.js";

const test = withDatabase.extend({
  rig: async ({ box }, use) => {
    const rig = await startTelegram(PATIENT);
    await use(rig);
    await box.daemon?.kill();
    await rig.close();
  },
  hub: async ({ rig: _ }, use) => {
    const hub = new HubSandbox();
    await use(hub);
    await hub.close();
  },
});

const AWKWARD = "a NUL \0, its escape \uffff0, half a pair \ud83d and a whole one 😀";

function startMigrate(box: Sandbox, url: string) {
  const TMPDIR = join(box.root, "tmp");
  mkdirSync(TMPDIR, { recursive: true });
  return box.start(["migrate", "--to", url], { env: { TMPDIR } });
}

/** However it ends, it must leave the source as it was, no copy behind, and no password in what it prints. */
async function migrate(box: Sandbox, url: string) {
  const before = digestsIn(box.stateDir);
  const { status, stdout, stderr } = await startMigrate(box, url).done;
  expect([digestsIn(box.stateDir), readdirSync(join(box.root, "tmp"))]).toEqual([before, []]);
  expect(stdout + stderr).not.toContain("s3cret");
  return `${status} ${stdout}${stderr}`;
}

/** Gives every table of the ledger, whichever they are, rows with a value of their own in each column. */
async function fillEveryTable(box: Sandbox, count: number) {
  const sqlite = openSqlite(ledgerFile(box.writePolicy({}).stateDir), { holdsLock: true });
  const tables = await sqlite.db.introspection.getTables();
  await sqlite.transact(async (transaction) => {
    await sql`pragma defer_foreign_keys = on`.execute(transaction);
    for (const { name, columns } of tables) {
      for (let n = 1; n <= count; n++) {
        const row = columns.map((column, place) => {
          const label = ["request_id", "reply_id"].includes(column.name) ? "id" : column.name;
          return [column.name, /text/i.test(column.dataType) ? `${label} ${n}: ${AWKWARD}` : n * 100 + place];
        });
        await transaction.insertInto(name).values(Object.fromEntries(row)).execute();
      }
    }
  });
  return { sqlite, tables };
}

test("every row of every table arrives as it was, and each sequence goes on", async ({ box, database }) => {
  const { sqlite, tables } = await fillEveryTable(box, 600);
  await sqlite.db.deleteFrom("cards").where("seq", "=", 60_000).execute();
  const rowsOf = async ({ db }, table: string) => {
    const rows = await db.selectFrom(table).selectAll().execute();
    return rows.map((row) => JSON.stringify(row, Object.keys(row).sort())).sort();
  };
  const expected = await Promise.all(tables.map(({ name }) => rowsOf(sqlite, name)));
  await sqlite.finishWriting();
  const printed = await migrate(box, database);

  const postgres = await openPostgres(database);
  for (const [index, { name, columns }] of tables.entries()) {
    expect(printed).toContain(` ${name === "cards" ? 599 : 600}  ${name}\n`);
    expect(await rowsOf(postgres, name), name).toEqual(expected[index]);
    if (!columns.some((column) => column.name === "seq")) continue;
    const next = await postgres.session.query("select nextval(pg_get_serial_sequence($1, 'seq'))", [name]);
    expect(next.rows, name).toEqual([{ nextval: 60_001 }]);
  }
  const [{ why }] = await postgres.db.selectFrom("audit").select("why").where("seq", "=", 100).execute();
  expect(why).toBe(`why 1: ${AWKWARD.toWellFormed()}`);
  await postgres.session.close();
});

test("a killed hub's card, vote, tokens, grant and trail work afterwards", async ({ hub, rig, cluster, database }) => {
  const config = {
    people: { ana: { telegram: rig.users.alice }, ben: { telegram: rig.users.bob } },
    channels: { telegram: channelConfig(rig) },
  };
  hub.writePolicy(
    '// Ask the team first.\n{ "agents": { "*": { "asklist": [{ "pattern": "deploy", "approvals": 2 }] } } }',
  );
  await hub.program("lint").serveHub(config);
  const room = new Room(hub, rig);
  const laptop = (await hub.machine("laptop")).program("deploy", "echo ran >> ran");
  const removed = await hub.addToken("lost");
  await hub.cli(["machines", "remove", "lost"]);
  await hub.decide((await hub.ask("lint src")).id, "allow-always");
  await hub.decide((await hub.ask("sleep 1 > out")).id, "deny", { reason: AWKWARD });
  const waiting = laptop.start(["run", "-c", "deploy prod"]);
  const card = await room.cardFor((await hub.firstPending()).id);
  expect(await room.press(card, "Allow once")).toContain("Your vote is counted");
  const trail = await hub.audit();
  await hub.daemon.kill();
  expect(statSync(`${ledgerFile(hub.stateDir)}-wal`).size).toBeGreaterThan(0);

  expect(await migrate(hub, database)).toMatch(
    /^0 Copied .* 2 {2}rules.* 2 {2}machines.*"database": "\$\{DATABASE_URL}"/s,
  );
  const policy = await cluster.query("select text from sayso.policy", database);
  expect(policy).toEqual([{ text: readFileSync(hub.policyFile, "utf8") }]);
  await hub.writeState(".env", `DATABASE_URL=${database}`).serveHub({ ...config, database: "${DATABASE_URL}" });
  await room.reaches("connected");
  expect(await room.press(card, "Allow once")).toContain("You had already voted");
  await room.press(card, "Allow once", rig.users.bob);
  expect([(await waiting.done).status, laptop.read("ran")]).toEqual([0, "ran\n"]);
  expect(await hub.ask("lint src --quiet")).toMatchObject({ status: "allowed" });
  expect(await hub.ask("sleep 1 > out")).toMatchObject({ status: "denied", reason: AWKWARD });
  expect((await hub.callHub(removed, "POST", "/v1/requests", { command: "lint", cwd: "/" })).status).toBe(401);
  const { body } = await hub.call("operator", "GET", "/v1/audit?limit=1000");
  expect(body.entries).toEqual(expect.arrayContaining(trail.map((entry) => expect.objectContaining(entry))));
  expect((await hub.cli(["audit", "verify", "--against", trail.at(-1).hash])).status).toBe(0);
  const pending = await cluster.query("select id from sayso.requests where status = 'pending'", database);
  expect(pending).toEqual([]);
});

test("a released directory's parked session, approvals and trail work afterwards", async ({ box, rig, database }) => {
  const old = openFixture("f0d9594", box, rig);
  expect(await migrate(box, database)).toMatch(/^0 /);
  box.writeConfig({ ...JSON.parse(old.homeFile(".sayso/config.json")), database });
  const rules = JSON.parse((await box.cli(["rules", "list", "--json"])).stdout).rules;
  expect([await box.audit(), rules]).toMatchObject([old.audit, old.rules]);
  expect((await box.cli(["audit", "verify"])).stdout).toContain(`is whole: ${old.audit.length} entries`);

  await box.serve();
  await rig.ready();
  const { open, sibling, secret, parked, once } = old.ids;
  expect((await box.pending()).map(({ id }) => id)).toEqual([open, sibling, secret, parked]);
  expect(await box.ask("deploy once")).toMatchObject({ status: "allowed", id: once });
  expect(await box.ask("deploy once")).toMatchObject({ status: "pending" });
  const card = rig.messages.find(({ buttons }) => buttons[0]?.data.startsWith(parked));
  await rig.click(card, "Allow once", rig.users.alice);
  await waitFor(() => box.read("claude-resumed")?.includes(`request ${parked} was allowed`));
  const answer = await box.ask("deploy parked", { agent: "claude-code", session: "parked" });
  expect(answer).toMatchObject({ status: "allowed", id: parked });
});

test("a source or a target that is in use is refused, as is a target with data", async ({ box, hub, database }) => {
  await box.serve();
  expect(await startMigrate(box, database).done).toMatchObject({
    status: 1,
    stderr: `sayso: a daemon is running in ${box.stateDir}; stop it first\n`,
  });
  await box.daemon?.kill("SIGTERM");
  await hub.writeConfig({ database }).serve();
  expect(await migrate(box, database)).toMatch(/^1 sayso: a daemon is running on postgres:/);
  await hub.daemon.kill("SIGTERM");
  expect(await migrate(box, database)).toMatch(/^1 sayso: postgres:.* already holds sayso's data/);
});

test("bad input gives the cause", async ({ box, cluster, database }) => {
  box.writePolicy({});
  const withPassword = (password: string) => database.replace(encodeURIComponent(PASSWORD), password);
  expect(await migrate(box, withPassword(PASSWORD))).toMatch(/^64 sayso: --to must be a URL.*percent-encoded/);
  expect(await migrate(box, withPassword("s3cret"))).toMatch(/^69 .*password authentication failed.*check --to/);
  expect(await migrate(box, `${database}x`)).toMatch(/^69 .*does not exist/);
  const closed = database.replace(`:${cluster.port}/`, `:${await freePort()}/`);
  expect(await migrate(box, closed)).toMatch(/^69 .*ECONNREFUSED/);
  box.writeState("ledger.sqlite", "no database".repeat(1000));
  expect(await migrate(box, database)).toMatch(/^78 .*\.sayso\/ledger.sqlite is damaged/);
  await cluster.query("update sayso.schema_version set version = 999", database);
  expect(await migrate(box, database)).toMatch(/^78 sayso: a newer sayso wrote the database/);
  box.writePolicy("{ broken");
  expect(await migrate(box, database)).toMatch(/^78 .*exec-approvals.json:1/);
});

test("a move that fails late leaves the database empty, and can be made again", async ({ box, cluster, database }) => {
  const { sqlite } = await fillEveryTable(box, 2);
  await sqlite.finishWriting();
  const { session } = await openPostgres(database);
  await session.query("set idle_in_transaction_session_timeout = 0");
  const whileHeldUp = async (meddle) => {
    await session.query(BEGIN);
    const running = startMigrate(box, database);
    await waitFor(async () => (await cluster.query("select from pg_locks where not granted")).length > 0);
    await meddle(running);
    await session.query("commit");
    return running.done;
  };
  expect(await whileHeldUp(() => appendFileSync(box.policyFile, "\n"))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("exec-approvals.json changed meanwhile, so nothing was moved"),
  });
  expect(await whileHeldUp((running) => running.kill("SIGINT"))).toMatchObject({ signal: "SIGINT" });

  await session.query(`create rule lose as on insert to secrets do instead nothing`);
  expect(await migrate(box, database)).toMatch(/^1 sayso: nothing was moved .*secrets has 2 rows, but 0 arrived/);
  await session.query("drop rule lose on secrets");
  await session.close();
  expect(await migrate(box, database)).toMatch(/^0 /);
  // It stays open until here. SQLite finishes closing only when garbage is collected, and that changes its files.
  await sqlite.db.destroy();
});
