import { expect } from "vitest";
import { range } from "../support/range.js";
import { test } from "./pair.js";

test("bodies of a costly shape, from several machines at once, do not depose a hub with a small heap", async ({
  database,
  hubs,
}) => {
  const [active, standby] = hubs;
  active.env.NODE_OPTIONS = "--max-old-space-size=256";
  for (const hub of hubs) await hub.serveHub({ database });
  const tokens = await Promise.all(range(3).map((n) => active.addToken(`m${n}`)));
  const bodies = [
    `{${range(300_000).map((n) => `"k${n}":0`)}}`,
    `{${range(149_000).map((n) => `"k${n}":0`)}}`,
    `{"cwd":"/","action":{"type":"edit","path":"a","edits":[${Array(2_000_000).fill(0)}]}}`,
  ];
  const posts = tokens.flatMap((token) => bodies.map((body) => active.callHub(token, "POST", "/v1/requests", body)));
  expect((await Promise.all(posts)).map(({ status }) => status)).toEqual(posts.map(() => 400));
  expect((await active.ask("true")).status).toBe("allowed");
  expect(standby.daemon.output).not.toContain("now the active one");
});
