import { expect } from "vitest";
import { test as withBox } from "../support/fixtures.js";
import { chainContract, Trail } from "./chain-contract.js";

const test = withBox.extend<{ trail: Trail }>({ trail: ({ box }, use) => Trail.use(box.writePolicy({}), use) });

chainContract(test);

test("text behind a NUL, which SQLite's driver does not read, is a change", async ({ trail }) => {
  await trail.add(3);
  await trail.run("update audit set who = who || char(0) || ' and ben' where seq = 2");
  expect(await trail.faults()).toEqual(["entry 2 was changed"]);
});

test("what cannot be checked is no success", async ({ box }) => {
  const verify = async (...args) => (await box.cli(["audit", "verify", ...args])).status;
  expect([await verify(), await verify("--against", ""), await verify("--since", "1d")]).toEqual([1, 64, 64]);
  box.writeState("ledger.sqlite", "no database".repeat(1000));
  expect(await verify()).toBe(78);
});
