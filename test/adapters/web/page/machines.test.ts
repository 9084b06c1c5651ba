import { expect } from "vitest";
import { HubSandbox } from "../../../support/hub.js";
import { waitFor } from "../../../support/wait.js";
import { printedLink } from "../served.js";
import { buttonOf, cardOf, test } from "./fixtures.js";

test("every view names machine and owner and is narrowed by them, and a base rule has no Revoke", async ({
  context,
  onTestFinished,
}) => {
  const hub = new HubSandbox();
  onTestFinished(() => hub.close());
  hub.writeState("base.json", { agents: { "*": { denylist: ["date"] } } });
  const daemon = await hub.serveHub({ web: { port: 0 }, policy: { base: "base.json" } });
  (await hub.machine("laptop", "--owner", "ana")).start(["run", "-c", "uname"]);
  (await hub.machine("ci-1", "--owner", "ben")).start(["run", "-c", "uname"]);
  await waitFor(async () => (await hub.pending()).length === 2);
  const ids = Object.fromEntries((await hub.pending()).map(({ machine, id }) => [machine, id]));
  const page = await context.newPage();
  await page.goto((await printedLink(daemon)).link);
  const choose = (label, value) => page.getByLabel(label, { exact: true }).selectOption(value);
  const rowsOf = (list) => expect.poll(() => page.locator(`#${list} > li`).allInnerTexts(), { timeout: 60_000 });

  await cardOf(page, ids["ci-1"]).waitFor();
  await choose("Owner", "ana");
  await cardOf(page, ids["ci-1"]).waitFor({ state: "detached" });
  expect(await cardOf(page, ids.laptop).isVisible()).toBe(true);
  await hub.decide(ids.laptop, "allow-always");

  await buttonOf(page, "Rules").click();
  await rowsOf("rules-list").toEqual([
    expect.stringMatching(/only on laptop \(ana\).*Revoke$/s),
    expect.stringMatching(/in the base policy(?!.*Revoke)/s),
  ]);
  await buttonOf(page, "Overview").click();
  await rowsOf("overview-commands").toEqual([
    expect.stringMatching(
      /Cannot be judged now: that takes the disk of laptop\s+The policy now has: uname(?!.*Add).*on laptop \(ana\)/s,
    ),
  ]);
  await choose("Owner", "");
  await choose("Machine", "ci-1");
  await rowsOf("overview-commands").toEqual([expect.stringMatching(/Its card offered: uname.*only on ci-1 \(ben\)/s)]);
  await rowsOf("overview-machine-rows").toEqual([
    expect.stringMatching(/^ci-1 \(ben\).*sayso \d.*Check it: no agent is connected; it does not confine/s),
  ]);
  await buttonOf(page, "History").click();
  await rowsOf("history-list").toEqual([
    expect.stringMatching(/^asked.*on ci-1 \(ben\)/is),
    expect.stringMatching(/^added/i),
  ]);
  await buttonOf(page, "Overview").click();
  await buttonOf(page, "Add this rule").click();
  await waitFor(async () => (await hub.pending()).length === 0);
  expect(hub.allowlist().map(({ machine }) => machine)).toEqual(["laptop", "ci-1"]);
});
