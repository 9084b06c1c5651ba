import { openPostgres } from "../../src/ledger/postgres/open.js";
import { DatabaseStore } from "../../src/store/database-store.js";
import { PolicyRow } from "../../src/store/policy-row.js";
import { storeContract } from "../store/contract.js";
import { test } from "./fixtures.js";

storeContract(
  test.extend<{ kept: object }>({
    kept: async ({ cluster, database }, use) => {
      const opened = [];
      await use({
        async open() {
          opened.push(await openPostgres(database));
          return DatabaseStore.open(new PolicyRow(opened.at(-1)));
        },
        async write(text) {
          opened.push(await openPostgres(database));
          const upsert = "on conflict (only_row) do update set text = excluded.text";
          await cluster.query(`insert into sayso.policy (text) values ($$${text}$$) ${upsert}`, database);
        },
        read: async () => (await cluster.query("select text from sayso.policy", database))[0].text,
      });
      for (const { session } of opened) await session.close();
    },
  }),
);
