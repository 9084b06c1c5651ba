import { expect } from "vitest";
import { waitFor } from "../../../support/wait.js";
import { buttonOf, test } from "./fixtures.js";

const rowOf = (page, command) => page.getByRole("listitem").filter({ has: page.locator("pre", { hasText: command }) });

async function askAndDeny(box, command, fields = {}) {
  await box.decide((await box.ask(command, fields)).id, "deny");
}

test("a command is covered by whichever rule allows it now", async ({ box, page }) => {
  await askAndDeny(box, "date -u");
  box.writePolicy({ agents: { "*": { allowlist: ["date"] } } });
  await buttonOf(page, "Overview").click();
  expect(await rowOf(page, "date -u").innerText()).toMatch(/Now covered by: date with any arguments/);
  expect(await page.getByRole("listitem").getByRole("button").count()).toBe(0);
});

test("a grant that another rule overrides, or that holds in one session, covers nothing", async ({ box, page }) => {
  for (const command of ["date", "uname"]) await box.decide((await box.ask(command)).id, "allow-always");
  await box.decide((await box.ask("id", { session: "s" })).id, "allow-session");
  box.writePolicy({ agents: { main: { allowlist: box.allowlist(), asklist: ["date"], denylist: ["uname"] } } });
  await buttonOf(page, "Overview").click();
  expect(await rowOf(page, "date").innerText()).toMatch(/No grant is offered: an ask rule matches/);
  expect(await rowOf(page, "uname").innerText()).toMatch(/Now denied: a deny rule matches/);
  expect(await rowOf(page, "id").innerText()).toMatch(/Would be covered by: id/);
});

test("a command with a masked secret is not judged", async ({ box, page }) => {
  await askAndDeny(box, "date --password=hunter2hunter2");
  await askAndDeny(box, "uname", { env: { API_TOKEN: "hunter2" } });
  // The unmasked text goes once the agent has heard the answer.
  await box.ask("date --password=hunter2hunter2");
  await box.ask("uname", { env: { API_TOKEN: "hunter2" } });
  await buttonOf(page, "Overview").click();
  for (const command of ["date", "uname"])
    expect(await rowOf(page, command).innerText()).toMatch(/Cannot be judged now: a secret/);
});

test("the button adds the rules that are shown, and no others", async ({ box, page }) => {
  box.writePolicy({ agents: { main: { allowlist: ["uname"] } } });
  await askAndDeny(box, "date; uname", { session: "s" });
  await buttonOf(page, "Overview").click();
  const row = rowOf(page, "date; uname");
  expect(await row.innerText()).not.toContain("uname with any");
  const cross = async (route) => {
    box.writePolicy({});
    await row.getByText("uname with any arguments").waitFor();
    await route.continue();
  };
  await page.route("**/suggestions/*", cross, { times: 1 });
  await buttonOf(row, "Add this rule").click();
  await row.getByText("has changed").waitFor();
  expect(box.allowlist()).toEqual([]);

  await buttonOf(row, "Add these 2 rules").click();
  await row.getByText("Now covered by").waitFor();
  expect(box.allowlist()).toMatchObject([{ name: "date" }, { name: "uname" }]);
  expect((await box.ask("date -R")).status).toBe("allowed");
  expect((await box.ask("date -R", { agent: "other" })).status).toBe("pending");
  expect((await box.audit("--outcome", "added")).at(-1).who).toContain("(web)");
});

test("what was only observed is counted and listed, as text", async ({ box, page }) => {
  box.writePolicy({ defaults: { observe: true } });
  for (const command of ["date -u", "date '<b>'"]) await box.ask(command);
  await waitFor(async () => (await box.audit("--outcome", "observed")).length === 2);
  await buttonOf(page, "Overview").click();
  expect(await rowOf(page, "date '<b>'").innerText()).toMatch(/2 times.*Why: no rule covers/s);
  expect(await page.locator("#overview-figures").innerText()).toMatch(/Would have asked\s+100%/);
});
