import { execFileSync } from "node:child_process";

/** Tests drive the built CLI, so it is built first. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });
}
