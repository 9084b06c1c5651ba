import { ledgerFile } from "../../src/config/state.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { openSqlite } from "../../src/ledger/sqlite/open.js";
import { test } from "../support/fixtures.js";
import { ledgerContract } from "./contract.js";

ledgerContract(
  test.extend<{ open: () => Ledger }>({
    open: async ({ box }, use) => {
      const opened: Ledger[] = [];
      await use(() => {
        const ledger = new Ledger(openSqlite(ledgerFile(box.writePolicy({}).stateDir), { holdsLock: true }));
        opened.push(ledger);
        return ledger;
      });
      for (const ledger of opened) await ledger.close();
    },
  }),
);
