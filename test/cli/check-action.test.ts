import { expect, vi } from "vitest";
import { check } from "../../src/cli/check.js";
import { test } from "../support/fixtures.js";

test("check tries an action, given as a line or as JSON", ({ box, onTestFinished }) => {
  box.writePolicy({ agents: { main: { allowlist: [{ host: "*.example.com" }], denylist: [{ tool: "db/*" }] } } });
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const printed = (text: string, options = {}) => {
    const locations = { stateDir: box.stateDir, configFile: `${box.stateDir}/config.json` };
    check(locations, text, { action: true, cwd: box.project, ...options });
    return log.mock.lastCall[0];
  };
  expect(printed("fetch https://docs.example.com/a")).toMatch(/^allow.*covered by rule/s);
  expect(printed("tool db/query")).toMatch(/^deny/);
  expect(printed("edit src/a.ts")).toMatch(/^ask.*writes under/s);
  expect(printed("edit src/a.ts", { screen: true })).toMatch(/^pass/);
  const json = JSON.parse(printed('{"type": "search", "query": "x"}', { json: true }));
  expect(json).toMatchObject({ verdict: "ask", always: [{ host: "web:search" }] });
  expect(() => printed("launch x")).toThrow("must be JSON, or one of");
  expect(() => printed("fetch example.com")).toThrow("http or https");
});
