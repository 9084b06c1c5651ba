import { execFileSync } from "node:child_process";

/** Tests drive the built CLI, so it is built first. Whoever has just built it says so in SAYSO_TEST_BUILT. */
export default function build() {
  if (process.env.SAYSO_TEST_BUILT) return;
  execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });
  process.env.SAYSO_TEST_BUILT = "1";
}
