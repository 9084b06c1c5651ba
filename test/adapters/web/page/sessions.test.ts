import { expect } from "vitest";
import { handleOf } from "../../../../src/model/session.js";
import { waitFor } from "../../../support/wait.js";
import { buttonOf, test } from "./fixtures.js";

const session = "3f2a1b9c-first";
const handle = handleOf({ agent: "main", session });

/** A session in mid-turn, with its page open. */
async function begin(box, page) {
  const agent = async (path: string, body: object) => (await box.call("agent", "POST", path, body)).body;
  const report = (event: string, fields = {}) => agent("/v1/sessions", { session, cwd: box.project, event, ...fields });
  box.writePolicy({ version: 1, agents: { main: { allowlist: [{ impact: "look" }] } } });
  await waitFor(async () => (await box.call("operator", "GET", "/v1/rules")).body.rules.length > 0);
  await report("started");
  await buttonOf(page, "Sessions").click();
  await page.getByRole("link", { name: handle }).click();
  const card = page.getByRole("article", { name: `Session ${handle}` });
  await card.waitFor();
  return { agent, report, card, field: card.getByRole("textbox"), rows: page.locator(".session .rows li") };
}

test("a session is paused, continued and stopped by keyboard, and what it did is in order", async ({ box, page }) => {
  const { card, rows } = await begin(box, page);
  const { id } = await box.ask("touch /etc/x", { session });
  await rows.getByText("asked", { exact: true }).waitFor();
  await box.decide(id, "allow-once");
  await box.ask("touch /etc/x", { session });
  await box.ask("ls other", { session: "another" });

  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await card.getByText("Its next step waits.").waitFor();
  expect((await box.ask("ls", { session })).paused).toBe(true);
  await page.keyboard.press("Enter");
  await buttonOf(card, "Pause").waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await rows.getByText("Stopped the session").waitFor();
  expect(await rows.locator(".tag").allTextContents()).toEqual(["allowed", "paused", "continued", "stopped"]);
  expect((await box.ask("ls", { session })).stopped).toBe(true);
});

test("a half-typed reply outlasts news, Back and an outage, and its fate is shown", async ({ box, page }) => {
  const { agent, report, card, field } = await begin(box, page);
  await field.fill("use the <b>staging</b>");
  await report("finished", { text: "Which <img src=x> database?\u202e" });
  await card.getByText("Which <img src=x> database?⟨U+202E⟩").waitFor();
  await page.keyboard.type(" one");
  await page.goBack();
  expect(await page.locator("a:focus").textContent()).toContain(handle);
  await page.goForward();

  await box.daemon?.kill();
  await field.press("Enter");
  await card.getByText("Not confirmed").waitFor();
  await box.serve(["--web"]);
  await buttonOf(card, "Pause").click();
  await buttonOf(card, "Continue").waitFor();
  await field.press("Enter");
  await card.getByText("Waiting: the session is paused").waitFor();
  expect(await field.inputValue()).toBe("");
  await report("started");
  await buttonOf(card, "Continue").click();
  const reply = await waitFor(async () => (await agent("/v1/replies/take", { session })).replies[0]);
  expect(reply.text).toBe("use the <b>staging</b> one");
  await agent(`/v1/replies/${reply.id}`, { event: "delivered" });
  await card.getByText("Delivered").waitFor();
});

test("a reply whose answer was lost is not made twice", async ({ box, page }) => {
  const { card, field } = await begin(box, page);
  await page.route("**/say", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await field.fill("go on");
  await field.press("Enter");
  await card.getByText("Not confirmed").waitFor();
  await field.press("Enter");
  await waitFor(async () => (await field.inputValue()) === "");
  expect((await box.call("operator", "GET", `/v1/sessions/${handle}`)).body.replies).toHaveLength(1);
});

test("a session's address opens it, and an unknown one says so", async ({ box, context, page }) => {
  await begin(box, page);
  const other = await context.newPage();
  await other.goto(page.url());
  await other.getByRole("article", { name: `Session ${handle}` }).waitFor();
  await other.getByRole("link", { name: "All sessions" }).click();
  await other.getByRole("link", { name: handle }).waitFor();
  await other.goto(page.url().replace(handle, "zz9zz"));
  await other.getByText("sayso does not know this session").waitFor();
});

test("a pause of everything shows on every view, and can be ended there", async ({ box, page }) => {
  await buttonOf(page, "Sessions").click();
  await buttonOf(page, "Pause all").click();
  for (const view of ["Rules", "History", "Overview"]) {
    await buttonOf(page, view).click();
    await page.getByText("All sessions are paused").waitFor();
  }
  expect((await box.ask("ls")).paused).toBe(true);
  await buttonOf(page, "Continue all").click();
  await page.getByText("All sessions are paused").waitFor({ state: "hidden" });
  expect((await box.ask("ls")).paused).toBeUndefined();
});

test("earlier steps can be shown, and new ones leave the reader's place alone", async ({ box, page }) => {
  const { rows } = await begin(box, page);
  for (let step = 0; step < 40; step++) await box.ask(`ls step-${step}`, { session });
  await page.reload();
  await buttonOf(page, "Show earlier").click();
  await rows.getByText("ls step-0", { exact: true }).waitFor();
  const read = rows.getByText("ls step-20", { exact: true });
  await read.scrollIntoViewIfNeeded();
  const before = await read.boundingBox();
  await box.ask(`ls ${"a-long-name ".repeat(20)}`, { session });
  await rows.getByText("a-long-name").waitFor();
  expect((await read.boundingBox()).y).toBeCloseTo(before.y, -1);
  expect(await rows.count()).toBe(41);
});

test("a turn's diff is in colour, stays text, and fits a narrow screen", async ({ box, page }) => {
  const { report } = await begin(box, page);
  await page.setViewportSize({ width: 320, height: 700 });
  const run = async (command: string, name: string) => {
    const running = box.cli(["run", "--session", name, "-c", command]);
    await box.decide((await box.firstPending()).id, "allow-once");
    await running;
  };
  await run("echo '-- old' > a.sql", "earlier");
  await run(`echo '<script>${"x".repeat(200)}' > a.sql; echo A=hunter2 > .env`, session);
  await report("finished");
  const added = page.locator(".diff pre .added");
  await added.getByText("+<script>xxx").waitFor();
  const removed = page.locator(".diff pre .removed");
  expect(await removed.allTextContents()).toEqual(["--- old"]);
  const colourOf = (line) => line.evaluate((node) => getComputedStyle(node).backgroundColor);
  expect(await colourOf(added)).not.toBe(await colourOf(removed));
  expect(await page.locator(".diff").textContent()).toMatch(/^(?!.*hunter2)\.env.*may hold credentials/);
  for (const width of [320, 451, 521, 741]) {
    await page.setViewportSize({ width, height: 700 });
    const excess = await page
      .locator("html, nav")
      .evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth));
    expect([width, excess]).toEqual([width, [0, 0]]);
  }
  expect((await box.cli(["sessions", "diff", handle])).stdout).toContain("changed  a.sql  +1 -1\n");
});
