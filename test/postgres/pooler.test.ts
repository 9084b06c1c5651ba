import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { openPostgres } from "../../src/ledger/postgres/open.js";
import { PgBouncer } from "../rigs/pgbouncer.js";
import { range } from "../support/range.js";
import { waitFor } from "../support/wait.js";
import { becomes, test } from "./pair.js";

async function poolerFor(database: string, settings: object) {
  const pooler = await PgBouncer.before(database, settings);
  onTestFinished(() => pooler.close());
  return pooler;
}

test("behind a transaction pooler, a daemon and the commands refuse, with the remedy", async ({ box, database }) => {
  const { url } = await poolerFor(database, { pool_mode: "transaction" });
  box.writeConfig({ database: url });
  const daemon = box.start(["serve"]);
  await daemon.waitForOutput(/pooler|ready, in/);
  expect(daemon.output).toMatch(/behind a transaction pooler.*pool_mode = session/);
  expect((await daemon.done).status).toBe(78);
  expect(await box.cli(["rules", "list"])).toMatchObject({ status: 78, stderr: expect.stringContaining("pooler") });
  expect(await box.cli(["doctor"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("pool_mode = session"),
  });
});

test.for([
  { pool_mode: "transaction" },
  { pool_mode: "transaction", server_round_robin: 1 },
  { pool_mode: "transaction", default_pool_size: 1 },
  { pool_mode: "statement" },
])("%j is found out while others use it, and its sessions are left as they were", async (settings, { database }) => {
  const { url } = await poolerFor(database, settings);
  const others = new pg.Pool({ connectionString: url });
  let isBusy = true;
  const paths = new Set();
  const traffic = range(3).map(async () => {
    while (isBusy) paths.add((await others.query("select current_setting('search_path') as path")).rows[0].path);
  });
  const openings = await Promise.allSettled(range(10).map(() => openPostgres(url)));
  isBusy = false;
  await Promise.all(traffic);
  await others.end();
  expect(openings.map(({ reason }) => reason?.code)).toEqual(range(10).map(() => "config_refused"));
  expect([...paths]).toEqual(['"$user", public']);
});

test("a pool in session mode elects one daemon, and replaces one that is killed or paused", async ({
  database,
  hubs,
}) => {
  const { url } = await poolerFor(database, { pool_mode: "session" });
  const [first, second] = hubs;
  for (const hub of hubs) await hub.serveHub({ database: url });
  expect([(await first.health()).role, (await second.health()).role]).toEqual(["active", "standby"]);
  const { id } = await first.ask("uname");
  await first.daemon.kill();
  await becomes(second, "active");
  await first.serve();
  second.daemon.child.kill("SIGSTOP");
  await becomes(first, "active");
  second.daemon.child.kill("SIGCONT");
  await becomes(second, "standby");
  await first.decide(id, "allow-once");
  expect(await first.ask("uname")).toMatchObject({ status: "allowed", id });
});

test("a pool in session mode that has only one session will do", async ({ box, database }) => {
  const { url } = await poolerFor(database, { pool_mode: "session", default_pool_size: 1 });
  await box.writeConfig({ database: url }).serve();
  expect(await box.health()).toMatchObject({ role: "active", status: "ok" });
});

test("when a pooler's mode is changed under two daemons, both stand by and say why", async ({ database, hubs }) => {
  const pooler = await poolerFor(database, { pool_mode: "session" });
  for (const hub of hubs) await hub.serveHub({ database: pooler.url });
  // By default, the pooler may hand a daemon its own session again and again. That daemon is then right to go on.
  await pooler.reload({ pool_mode: "transaction", server_round_robin: 1 });
  for (const hub of hubs) {
    await waitFor(async () => (await hub.health()).ledger.error?.includes("behind a transaction pooler"));
    expect((await hub.health()).role).toBe("standby");
  }
  expect(hubs[1].daemon.output).not.toContain("now the active one");
});
