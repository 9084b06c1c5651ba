import { expect } from "vitest";
import { printedLink } from "../adapters/web/served.js";
import { test } from "../support/fixtures.js";
import { range } from "../support/range.js";
import { waitFor } from "../support/wait.js";

test("1,000 pending commands of 100 KiB can be listed in every way with a heap of 256 MB", async ({ box }) => {
  const small = { env: { NODE_OPTIONS: "--max-old-space-size=256" } };
  const daemon = await box.serve(["--web", "0"], small);
  const ids = [];
  for (const n of range(1000)) {
    ids.push((await box.ask(`date ${n} → ${"a".repeat(100 * 1024)}`, { session: `s${n % 50}` })).id);
  }

  const { body } = await box.call("operator", "GET", "/v1/requests?status=pending");
  expect(body.requests.length).toBeLessThan(1000);
  expect([body.requests[0].id, body.next]).toEqual([ids[0], expect.any(String)]);
  const { stdout } = await box.cli(["pending", "--json"], small);
  expect(JSON.parse(stdout).requests.map(({ id }) => id)).toEqual(ids);

  const page = (await box.call("operator", "GET", "/v1/audit?limit=1000")).body;
  const following = (await box.call("operator", "GET", `/v1/audit?limit=1&cursor=${page.next}`)).body;
  expect(following.entries[0].request).toBe(ids.at(-page.entries.length - 1));
  const audit = await box.cli(["audit", "--limit", "900"], small);
  expect(audit.stdout.match(/(?<=main · session \w+ · )\w+/g)).toEqual(ids.slice(100));

  const { port, secret } = await printedLink(daemon);
  const cards = async (known, filter = "") => {
    const sent = {
      method: "POST",
      headers: { authorization: `Bearer ${secret}` },
      body: JSON.stringify({ limit: 500, filter, known }),
    };
    return (await fetch(`http://127.0.0.1:${port}/v1/cards`, sent)).json();
  };
  const first = await cards({});
  const second = await cards(Object.fromEntries(first.cards.map(({ id, version }) => [id, version])));
  expect([first.cut, second.cards[0].id]).toEqual([true, ids[first.cards.length]]);
  expect((await cards({}, `DATE 999 → ${ids[999]}`)).shown).toEqual([ids[999]]);

  box.writePolicy({ agents: { main: { denylist: ["date"] } } });
  await waitFor(async () => (await box.request(ids.at(-1))).status === "denied");
  expect(daemon.exited).toBe(false);
});
