import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { test as base } from "../support/fixtures.js";

/** A sandbox that sees no agent or service manager of this machine, and `open` to start a platform's server. */
export const test = base.extend({
  box: async ({ box }, use) => {
    box.env.PATH = box.bin;
    await use(box);
  },
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  open: async ({}, use) => {
    const rigs = [];
    await use(async (platform, options) => {
      rigs.push(await platform.start(options));
      return rigs.at(-1);
    });
    await Promise.all(rigs.map((rig) => rig.close()));
  },
});

export const readText = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : undefined);
export const stateText = (box, name: string) => readText(join(box.stateDir, name));
export const configOf = (box) => parse(stateText(box, "config.json") ?? "{}");

export const flagsFor = (rig) => [
  ...["init", "--platform", rig.platform, "--token", rig.token, "--api-url", rig.apiUrl],
  ...(rig.appToken ? ["--app-token", rig.appToken] : []),
];

export const codeFrom = async (running) => (await running.waitForOutput(/one-time code: (\w{8})/))[1];
