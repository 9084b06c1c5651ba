import { expect, vi } from "vitest";
import { check } from "../../../src/cli/check/check.js";
import { test } from "../../support/fixtures.js";

test("check tries an action, given as a line or as JSON", async ({ box, onTestFinished }) => {
  box.writePolicy({ agents: { main: { allowlist: [{ host: "*.example.com" }], denylist: [{ tool: "db/*" }] } } });
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const printed = async (text: string, options = {}) => {
    const locations = { stateDir: box.stateDir, configFile: `${box.stateDir}/config.json` };
    await check(locations, text, { action: true, cwd: box.project, ...options });
    return log.mock.lastCall[0];
  };
  expect(await printed("fetch https://docs.example.com/a")).toMatch(/^allow.*covered by rule/s);
  expect(await printed("tool db/query")).toMatch(/^deny/);
  expect(await printed("edit src/a.ts")).toMatch(/^ask.*writes under/s);
  expect(await printed("edit src/a.ts", { screen: true })).toMatch(/^pass/);
  const json = JSON.parse(await printed('{"type": "search", "query": "x"}', { json: true }));
  expect(json).toMatchObject({ verdict: "ask", always: [{ host: "web:search" }] });
  await expect(printed("launch x")).rejects.toThrow("must be JSON, or one of");
  await expect(printed("fetch example.com")).rejects.toThrow("http or https");
});
