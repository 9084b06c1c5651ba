// `npm run test:agents`: installs the pinned agents and frameworks, then runs their tests cut off from the network.
import { spawnSync } from "node:child_process";
import * as frameworks from "./frameworks/pinned.js";
import { install, isInstalled } from "./pinned.js";

const run = ([program, ...args], stdio) => spawnSync(program, args, { stdio }).status ?? 1;

const LOOPBACK_ONLY = [
  "unshare",
  // Root needs no user namespace, and in one it could not run an agent as another user.
  process.getuid() === 0 && run(["unshare", "-n", "true"], "ignore") === 0 ? "-n" : "-rn",
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  "sh",
];

if (!isInstalled()) install();
// The frameworks are a large download, which a run of other files can do without.
const files = process.argv.filter((word) => word.endsWith(".test.ts"));
const needsFrameworks = files.length === 0 || files.some((file) => file.includes("frameworks/"));
if (needsFrameworks && !frameworks.isInstalled()) frameworks.install();
const isolated = run([...LOOPBACK_ONLY, "true"], "ignore") === 0;
console.log(
  isolated
    ? "The agents run in a network namespace that has only loopback."
    : "No network namespace can be made here (it takes unshare and ip), so only their settings keep the agents on loopback.",
);
const vitest = [
  process.execPath,
  "node_modules/vitest/vitest.mjs",
  "run",
  "--project",
  "agents",
  ...process.argv.slice(2),
];
process.exitCode = run(isolated ? [...LOOPBACK_ONLY, ...vitest] : vitest, "inherit");
