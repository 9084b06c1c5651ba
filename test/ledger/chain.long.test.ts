import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";
import { ledgerFile } from "../../src/config/state.js";
import { MIGRATIONS } from "../../src/ledger/sqlite/migrations.js";
import { test } from "../support/fixtures.js";

test("an old trail with gaps, larger than the heap, is migrated and verified", async ({ box }) => {
  const database = new DatabaseSync(ledgerFile(box.writeState("ledger.sqlite", "").stateDir));
  database.exec(`${MIGRATIONS.slice(0, 4).join(";")}; pragma user_version = 4;
    with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 5400)
    insert into audit (seq, at, event, outcome, command)
    select 2 * n, n, 'verdict', 'allowed', hex(zeroblob(iif(n > 5000, 250000, 9))) from numbers`);
  database.close();
  box.reusesProcesses = false;
  const { status, stdout } = await box.cli(["audit", "verify"], { env: { NODE_OPTIONS: "--max-old-space-size=80" } });
  expect([status, stdout]).toEqual([0, expect.stringContaining("is whole: 5,400 entries")]);
});
