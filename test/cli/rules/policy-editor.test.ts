import { expect } from "vitest";
import { test } from "../../support/fixtures.js";
import { policyEditorTests } from "./policy-editor.js";

policyEditorTests(test);

test("a policy file that is broken can be mended, from an editor that saves a byte-order mark", async ({ box }) => {
  box.writePolicy("{ broken").program("my-editor", `printf '\\357\\273\\277{ "version": 1 }\\r\\n' > "$1"`);
  expect((await box.cli(["rules", "edit"], { env: { EDITOR: "my-editor" } })).stdout).toBe("Saved.\n");
  expect(box.policy()).toEqual({ version: 1 });
});
