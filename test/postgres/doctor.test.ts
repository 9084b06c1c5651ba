import { expect } from "vitest";
import { test } from "./pair.js";

test("doctor finds no problem with a standby, and says what it is", async ({ database, hubs }) => {
  for (const hub of hubs) await hub.serveHub({ database });
  const { findings } = JSON.parse((await hubs[1].cli(["doctor", "--json"])).stdout);
  expect(findings.filter(({ level }) => level === "problem")).toEqual([]);
  expect(findings).toContainEqual({ area: "daemon", level: "ok", message: expect.stringContaining("as a standby") });
  expect(findings).toContainEqual({ area: "hub", level: "ok", message: expect.stringContaining("serves TLS") });
});
