import { join } from "node:path";
import { expect } from "vitest";
import { isHubConfig, loadApprovers, loadBaseFile, loadDatabaseUrl, loadResume } from "../../src/config/parts.js";
import { test } from "../support/fixtures.js";

const locationsOf = (box) => ({ stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") });
const channels = { telegram: { token: `\${UNSET_TOKEN}`, approvers: [`\${UNSET_ID}`] } };

test("a part needs its own variables, and no others", ({ box }) => {
  box.writeConfig({ channels, database: `\${OWN_URL}`, policy: { base: `\${OWN_DIR}/base.json` } });
  const locations = locationsOf(box);
  expect(() => loadDatabaseUrl(locations)).toThrow(/database: set OWN_URL/);
  expect(() => loadBaseFile(locations)).toThrow(/policy.base: set OWN_DIR/);
  expect(isHubConfig(locations)).toBe(true);
  expect(loadApprovers(locations).channels).toEqual({ telegram: { approvers: [`\${UNSET_ID}`] } });

  box.writeState(".env", "OWN_URL=postgres://db/sayso\nOWN_DIR=/etc/sayso\n");
  expect([loadDatabaseUrl(locations), loadBaseFile(locations)]).toEqual([
    "postgres://db/sayso",
    "/etc/sayso/base.json",
  ]);
});

test("a part is read as the daemon reads it, with $$ for a literal", ({ box }) => {
  box.writeConfig({ policy: { base: `/etc/$\${NAME}.json` } }).writeState(".env", "NAME=other\n");
  expect(loadBaseFile(locationsOf(box))).toBe(`/etc/\${NAME}.json`);
});

test("only the resume entry that applies must be whole", ({ box }) => {
  const agents = {
    "*": { resume: { command: ["wake", "{session}"] } },
    unset: { resume: { webhook: "https://ci.example/resume", secret: `\${UNSET_SECRET}` } },
    wrong: { resume: { command: [] } },
  };
  const locations = locationsOf(box.writeConfig({ channels, agents }));
  expect(loadResume(locations, "codex")?.resume).toEqual(agents["*"].resume);
  expect(() => loadResume(locations, "unset")).toThrow(/agents.unset.resume.secret: set UNSET_SECRET/);
  expect(() => loadResume(locations, "wrong")).toThrow(/agents.wrong.resume.command: is empty/);
});
