import { spawn } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { waitFor } from "./wait.js";

/** A shell command on a real pseudo-terminal, which script(1) provides. */
export function onTerminal(command: string, env: Record<string, string | undefined>) {
  const sized = `stty cols 200 rows 50; exec ${command}`;
  const args = process.platform === "darwin" ? ["-q", "/dev/null", "sh", "-c", sized] : ["-qec", sized, "/dev/null"];
  // Node's pipes are sockets, and macOS's script refuses a socket as its input. So cat feeds it through a real pipe.
  // cat is left in the background first, since script on Linux stalls if it inherits a child.
  const throughPipe = 'exec 3<&0; exec < <(cat <&3 2>/dev/null &); wait $! 2>/dev/null; exec script "$@" 3<&-';
  const child = spawn("/bin/bash", ["--norc", "-c", throughPipe, "bash", ...args], { env: { ...env, NO_COLOR: "1" } });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
  });
  const screen = () => stripVTControlCharacters(output);
  return {
    child,
    screen,
    done: new Promise((resolve) => child.on("close", resolve)),
    see: (pattern: RegExp) => waitFor(() => pattern.exec(screen())),
    type: (text: string) => child.stdin.write(text),
  };
}
