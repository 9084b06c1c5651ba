import { expect } from "vitest";
import { buttonOf, test } from "./fixtures.js";

test("a revoked rule keeps its row, and its command asks again", async ({ box, page }) => {
  box.writePolicy({ version: 1, agents: { main: { allowlist: ["date", "uname"] } } });
  expect((await box.ask("date")).status).toBe("allowed");
  await buttonOf(page, "Rules").click();
  const row = page.getByRole("listitem").filter({ hasText: "date with any arguments" });
  await buttonOf(row, "Revoke").click();
  await buttonOf(row, "Revoked").waitFor();
  expect(box.allowlist()).toEqual(["uname"]);
  expect((await box.ask("date")).status).toBe("pending");

  await page.reload();
  await page.getByRole("listitem").waitFor();
  await page.getByLabel("Filter the rules").fill("date");
  await page.getByText("No rule matches.").waitFor();
});

test("a deny rule goes only after a confirmation", async ({ box, page }) => {
  box.writePolicy({ version: 1, agents: { "*": { denylist: ["git push --force"] } } });
  await buttonOf(page, "Rules").click();
  page.once("dialog", (dialog) => dialog.dismiss());
  await buttonOf(page, "Revoke").click();
  expect((await box.ask("git push --force")).status).toBe("denied");
  page.once("dialog", (dialog) => dialog.accept());
  await buttonOf(page, "Revoke").click();
  await buttonOf(page, "Revoked").waitFor();
  expect((await box.ask("git push --force")).status).toBe("pending");
});

test("a revocation that fails says why", async ({ box, page }) => {
  box.writePolicy({ version: 1, agents: { main: { allowlist: ["date"] } } });
  await buttonOf(page, "Rules").click();
  await buttonOf(page, "Revoke").waitFor();
  box.writePolicy("{ broken");
  await buttonOf(page, "Revoke").click();
  await page.getByText(/That did not work: .*exec-approvals\.json/).waitFor();
  expect(await buttonOf(page, "Revoke").isEnabled()).toBe(true);
});

test("history is paged, searched and filtered", async ({ box, page }) => {
  box.writePolicy({ version: 1, agents: { main: { allowlist: ["echo"] } } });
  await box.decide((await box.ask("uname")).id, "deny", { reason: "50% & #1" });
  for (let n = 0; n < 60; n++) await box.ask(`echo n${n}`);
  const commands = () => page.getByRole("listitem").locator("pre").allTextContents();
  await buttonOf(page, "History").click();
  await page.getByText("Showing the newest 50.").waitFor();
  await buttonOf(page, "Show older").click();
  await page.getByText(/^Showing \d+\.$/).waitFor();
  expect(await commands()).toEqual([...Array.from({ length: 60 }, (_, n) => `echo n${59 - n}`), "uname", "uname"]);

  await page.getByLabel("Search the history").fill("50% & #1");
  await page.getByText("Showing 1.").waitFor();
  expect(await commands()).toEqual(["uname"]);
  await page.getByLabel("Outcome").selectOption("allowed");
  await page.getByText("Nothing matches.").waitFor();
});
