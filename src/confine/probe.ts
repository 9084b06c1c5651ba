// Finds out whether this machine can confine, by confining a script and seeing what it is refused.
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { MINUTE } from "../base/duration.js";
import { messageOf } from "../base/error.js";
import { findSystemProgram, SYSTEM_PATH } from "../base/system-programs.js";
import type { Obstacle } from "../client/confinement.js";
import { saveTicket, wrapperWords } from "../client/wrapper.js";
import { confineDir, type ProbeResult } from "../protocol/ticket.js";
import { ifReachable } from "./files/look.js";
import { pathOf, runProgram } from "./programs.js";

const NEEDED = ["bwrap", "nsenter", "unshare", "mount", "flock", "setsid"];
/** No relay serves this address, so the script can reach it only if it shares the host's network. */
const HOST_ADDRESS = "127.0.0.2";

const SCRIPT = `
cat ~/secret && echo "read a file in the home directory"
echo >~/written && echo "wrote in the home directory"
echo >/dev/tcp/${HOST_ADDRESS}/$1 && echo "reached the host's network"
mkdir work && echo made | sort >work/file`;

/** Saves the result for hooks to read, and gives it. */
export async function probe(stateDir: string, machine: string): Promise<ProbeResult> {
  const directory = confineDir(stateDir);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const obstacle = await tryConfining(realpathSync(mkdtempSync(join(directory, "probe-")))).then(() => ({}), explain);
  const result = { machine, at: Date.now(), ...obstacle };
  writeFileSync(join(directory, "probe.json"), JSON.stringify(result));
  return result;
}

/** It has a state directory of its own, so its keeper ends with it and nothing of it stays. */
async function tryConfining(root: string): Promise<void> {
  const [home, project] = [join(root, "home"), join(root, "project")];
  const server = createServer((socket) => socket.destroy());
  try {
    for (const program of NEEDED) pathOf(program);
    for (const directory of [home, project]) mkdirSync(directory);
    writeFileSync(join(home, "secret"), "");
    await once(server.listen(0, HOST_ADDRESS), "listening");
    const none = { viewed: [], scratch: [], reads: [], writes: [], deniedReads: [], deniedWrites: [] };
    const ticket = { profile: { projects: [project], ...none }, command: "the probe", agent: "probe" };
    const script = ["/bin/bash", "-c", SCRIPT, "probe", String((server.address() as AddressInfo).port)];
    const words = [...wrapperWords(saveTicket(join(root, "state"), ticket)), ...script];
    const output = await runProgram(words, { cwd: project, env: { HOME: home, PATH: SYSTEM_PATH }, timeout: MINUTE });
    if (output) throw new Error(`a confined script ${output.trim().split("\n").join(" and ")}`);
    if (readFileSync(join(project, "work/file"), "utf8") !== "made\n")
      throw new Error("a confined script could not work");
  } finally {
    server.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
}

const kernelSetting = (name: string): string | undefined =>
  ifReachable(() => readFileSync(`/proc/sys/${name}`, "utf8").trim());

function explain(error: unknown): Obstacle {
  // The wrapper's line ends with the words of the program that failed.
  const cause = messageOf(error).replace(/^sayso: [^:]*: /, "");
  const problem = `confining failed (${cause})`;
  const missing = NEEDED.filter((program) => !findSystemProgram(program));
  if (missing.length > 0) return { problem: `${missing[0]} is not installed`, remedy: "install util-linux and mount" };
  if (existsSync("/.dockerenv") || existsSync("/run/.containerenv")) {
    const options = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt ${name}=unconfined`);
    return { problem, remedy: `start this container with ${options.join(" ")}` };
  }
  if (kernelSetting("kernel/apparmor_restrict_unprivileged_userns") === "1") {
    const command = "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0";
    return { problem, remedy: `AppArmor restricts user namespaces: give bwrap a profile, or run: ${command}` };
  }
  if (kernelSetting("kernel/unprivileged_userns_clone") === "0") {
    return { problem, remedy: "run: sudo sysctl kernel.unprivileged_userns_clone=1" };
  }
  if (kernelSetting("user/max_user_namespaces") === "0") {
    return { problem, remedy: "run: sudo sysctl user.max_user_namespaces=15000" };
  }
  return { problem, remedy: "let this user make user namespaces, outside any other sandbox" };
}
