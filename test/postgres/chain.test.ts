import { expect } from "vitest";
import { POSTGRES_MIGRATIONS } from "../../src/ledger/postgres/migrations.js";
import { channelConfig } from "../adapters/chat/platforms.js";
import { PATIENT } from "../adapters/chat/room.js";
import { chainContract, Trail } from "../ledger/chain-contract.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { becomes, test as withHubs } from "./pair.js";

const test = withHubs.extend<{ trail: Trail }>({
  trail: async ({ box, database }, use) => {
    await box.writePolicy({}).cli(["migrate", "--to", database]);
    await Trail.use(box.writeConfig({ database }), use);
  },
});

chainContract(test);

test("two hubs and the CLI write one chain, and post one hash a day", async ({ hubs, database, onTestFinished }) => {
  const rig = await startTelegram(PATIENT);
  onTestFinished(() => rig.close());
  const config = { database, channels: { telegram: channelConfig(rig) }, audit: { dailyHash: true } };
  const [first, second] = hubs;
  await first.serveHub(config);
  await second.serveHub({ ...config, people: { ben: { telegram: rig.users.bob } } });
  const { text } = await rig.waitFor(() => rig.messages[0]);
  const work = (hub, name: string) =>
    Promise.all([
      ...hubs.map((each, index) => each.cli(["rules", "add", `${name}${index}`])),
      ...[1, 2, 3].map(async (n) => hub.decide((await hub.ask(`sleep ${n} > ${name}`)).id, "deny")),
      hub.cli(["audit", "verify"]).then(({ status }) => expect(status).toBe(0)),
    ]);
  await work(first, "one");
  await first.daemon.kill();
  await becomes(second, "active");
  await work(second, "two");
  await second.daemon.kill("SIGTERM");

  const trail = await second.audit();
  const days = trail.filter(({ event }) => event === "hash").map(({ at }) => at.slice(0, 10));
  expect(days).toEqual([...new Set(days)]);
  expect(trail).toContainEqual(expect.objectContaining({ event: "people", outcome: "added", why: "the person ben" }));
  const { status, stdout } = await second.cli(["audit", "verify", "--against", /\d+:[\da-f]{64}/.exec(text)[0]]);
  expect([status, stdout]).toEqual([0, expect.stringContaining(`is whole: ${trail.length} entries`)]);
});

test("an old trail with gaps, larger than the heap, is migrated and verified", async ({ box, cluster, database }) => {
  const rows = `update schema_version set version = 1; insert into policy (text) values ('{}');
    insert into audit (seq, at, event, outcome, command)
    select 2 * n, n, 'verdict', 'allowed', repeat('x', case when n > 5000 then 500000 else 9 end)
    from generate_series(1, 5400) n`;
  await cluster.query(`create schema sayso; set search_path = sayso; ${POSTGRES_MIGRATIONS[0]}; ${rows}`, database);
  const env = { NODE_OPTIONS: "--max-old-space-size=80" };
  box.reusesProcesses = false;
  const { status, stdout } = await box.writeConfig({ database }).cli(["audit", "verify"], { env });
  expect([status, stdout]).toEqual([0, expect.stringContaining("is whole: 5,400 entries")]);
});
