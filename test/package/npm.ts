import { execFileSync } from "node:child_process";

/** The real environment, for npm's registry and cache settings, less what describes this package and this run. */
export const npmEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_ENV|VITEST|SAYSO_TEST_)/.test(name),
  ),
);

export const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env: npmEnv, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
