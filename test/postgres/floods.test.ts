// What anybody can ask of a hub must not fill its one connection.
import { expect, vi } from "vitest";
import { Ledger } from "../../src/ledger/ledger.js";
import { openPostgres } from "../../src/ledger/postgres/open.js";
import { range } from "../support/range.js";
import { test as withDatabase } from "./fixtures.js";

const test = withDatabase.extend({
  backend: async ({ database }, use) => {
    const backend = await openPostgres(database);
    await use(backend);
    await backend.session.close();
  },
});

test("800 tokens take one query, and each caller gets its own machine", async ({ backend }) => {
  const ledger = new Ledger(backend);
  for (const name of ["m1", "m2"]) await ledger.write(({ machines }) => machines.add({ name, createdAt: 0 }, name));
  const query = vi.spyOn(backend.session, "query");
  const found = await Promise.all(range(800).map((n) => ledger.read.machines.holding(`m${n}`)));
  expect(found.map((machine) => machine?.name)).toEqual([undefined, "m1", "m2", ...Array(797).fill(undefined)]);
  expect(query).toHaveBeenCalledTimes(1);
});

test("a token is not answered by a look-up that began before its removal", async ({ backend, cluster, database }) => {
  const ledger = new Ledger(backend);
  const { read } = ledger;
  await ledger.write(({ machines }) => machines.add({ name: "ci", createdAt: 0 }, "token"));
  const query = backend.session.query.bind(backend.session);
  let later: ReturnType<typeof read.machines.holding>;
  vi.spyOn(backend.session, "query").mockImplementationOnce(async (...args) => {
    const result = await query(...args);
    await cluster.query("update sayso.machines set removed_at = 1", database);
    later = read.machines.holding("token");
    return result;
  });
  expect((await read.machines.holding("token")).removedAt).toBeUndefined();
  expect((await later).removedAt).toBe(1);
});

test.for(["problem", "silence"])("800 health checks take one query: %s", async (check, { backend }) => {
  await backend.problem();
  const query = vi.spyOn(backend.session, "query");
  expect(new Set(await Promise.all(range(800).map(() => backend[check]())))).toEqual(new Set([undefined]));
  expect(query).toHaveBeenCalledTimes(1);
  await backend.session.close();
  expect(await backend[check]()).toMatchObject({ code: "unavailable" });
});
