import { expect, onTestFinished } from "vitest";
import { needs } from "../../../support/needs.js";
import { SAYSO } from "../../../support/sandbox.js";
import { onTerminal } from "../../../support/terminal.js";
import { buttonOf, cardOf, test } from "./fixtures.js";

test("an open tab says that the daemon is away, and carries on when it is back", async ({ box, page }) => {
  const card = cardOf(page, (await box.ask("date")).id);
  await buttonOf(card, "Deny with a reason…").click();
  await page.keyboard.type("not now");
  await box.daemon?.kill();
  await page.getByText("The daemon is away.").waitFor();
  expect(await page.title()).toBe("(away) sayso");
  await page.keyboard.press("Enter");
  await card.getByText("the daemon did not answer").waitFor();

  await box.serve(["--web"]);
  await cardOf(page, (await box.ask("uname")).id).waitFor();
  expect(await page.getByText("The daemon is away.").count()).toBe(0);
  await page.keyboard.press("Enter");
  await card.getByText("Reason: not now").waitFor();
});

test("a link without its secret shows nothing, until the whole one is pasted", async ({ box, context, web }) => {
  const { id } = await box.ask("date");
  const page = await context.newPage();
  await page.goto(web.link.replace(/#.*/, ""));
  await page.getByText("This link does not open the console").waitFor();
  expect(await page.getByRole("article").count()).toBe(0);
  await page.goto(web.link);
  await cardOf(page, id).waitFor();
});

test("more tabs than the browser has connections all stay live", async ({ box, context, page, web }) => {
  const tabs = [];
  while (tabs.length < 7) {
    tabs.push(await context.newPage());
    await tabs.at(-1).goto(web.link);
  }
  await page.close();
  const { id } = await box.ask("date");
  for (const tab of tabs) await cardOf(tab, id).waitFor();
});

test("the demo can be answered in the console", needs("script"), async ({ box, context }) => {
  const demo = onTerminal(`'${process.execPath}' '${SAYSO}' demo`, box.env);
  onTestFinished(() => void demo.child.kill());
  const page = await context.newPage();
  await page.goto((await demo.see(/http:\S+(?=\s)/))[0]);
  await buttonOf(page.getByRole("article").filter({ hasText: "ls -l" }), "Allow always").click();
  await buttonOf(page.getByRole("article").filter({ hasText: "rm notes.txt" }), "Deny").click();
  await demo.see(/Press Enter to finish/);
  expect(demo.screen()).toContain("notes.txt is still there");
  await buttonOf(page, "Rules").click();
  await page.getByRole("listitem").filter({ hasText: "ls with any arguments" }).waitFor();
  demo.type("\n");
  expect(await demo.done).toBe(0);
});

test("a paused daemon is not shown as live", async ({ box, page }) => {
  box.daemon?.child.kill("SIGSTOP");
  try {
    await page.getByText("The daemon is slow to answer.").waitFor();
    expect(await page.locator("#connection").textContent()).toBe("away");
  } finally {
    box.daemon?.child.kill("SIGCONT");
  }
  await page.locator("#connection").getByText("live").waitFor();
});
