import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { SAYSO } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";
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

// util-linux's `script` gives the demo a terminal.
test.runIf(process.platform === "linux")("the demo can be answered in the console", async ({ box, context }) => {
  const env = { ...box.env, NODE: process.execPath, SAYSO };
  const demo = spawn("script", ["-qec", 'exec "$NODE" "$SAYSO" demo', "/dev/null"], { env, cwd: box.project });
  onTestFinished(() => void demo.kill());
  let output = "";
  demo.stdout.on("data", (text) => {
    output += text;
  });
  const page = await context.newPage();
  await page.goto((await waitFor(() => /http:\S+(?=\s)/.exec(output)))[0]);
  await buttonOf(page.getByRole("article").filter({ hasText: "ls -l" }), "Allow always").click();
  await buttonOf(page.getByRole("article").filter({ hasText: "rm notes.txt" }), "Deny").click();
  await waitFor(() => output.includes("Press Enter to finish"));
  expect(output).toContain("notes.txt is still there");
  await buttonOf(page, "Rules").click();
  await page.getByRole("listitem").filter({ hasText: "ls with any arguments" }).waitFor();
  demo.stdin.write("\n");
  expect(await once(demo, "close")).toEqual([0, null]);
});
