import { spawn } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { waitFor } from "./wait.js";

/** A shell command on a real pseudo-terminal, which script(1) provides. */
export function onTerminal(command: string, env: Record<string, string | undefined>) {
  const sized = `stty cols 200 rows 50; exec ${command}`;
  const args = process.platform === "darwin" ? ["-q", "/dev/null", "sh", "-c", sized] : ["-qec", sized, "/dev/null"];
  const child = spawn("script", args, { env: { ...env, NO_COLOR: "1" } });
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
