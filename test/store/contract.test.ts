import { readFileSync } from "node:fs";
import { FileStore } from "../../src/store/store.js";
import { test } from "../support/fixtures.js";
import { storeContract } from "./contract.js";

storeContract(
  test.extend<{ kept: object }>({
    kept: ({ box }, use) =>
      use({
        open: async () => new FileStore(box.policyFile),
        write: (text) => box.writePolicy(text),
        read: () => readFileSync(box.policyFile, "utf8"),
      }),
  }),
);
