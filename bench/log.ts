import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { localHost } from "../src/base/local-host.js";
import type { Context } from "../src/judge/judgement.js";
import type { Subject } from "../src/model/assessment.js";

/** A command of a log. Those from real sessions have the other fields too. */
export interface Row {
  command: string;
  source?: string;
  session?: string;
  cwd?: string;
  os?: string;
}

/** Reads JSON lines with a `command`, or plain lines. */
export function readLog(file: string): Row[] {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => (file.endsWith(".jsonl") ? JSON.parse(line) : { command: line }));
}

/** An empty project in a scratch home, with a directory of stand-ins on PATH. No command is ever run there. */
export function scratch() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "sayso-bench-")));
  const [home, cwd, bin] = [join(root, "home"), join(root, "home/project"), join(root, "bin")];
  for (const directory of [cwd, bin]) mkdirSync(directory, { recursive: true });
  process.on("exit", () => rmSync(root, { recursive: true }));
  const context: Context = { host: { ...localHost, home }, stateDir: join(home, ".sayso"), now: Date.now() };
  return {
    context,
    cwd,
    subject: (command: string): Subject => {
      return { command, cwd, path: `/usr/bin:/bin:${bin}`, agent: "main", session: "bench", kind: "interactive" };
    },
    install: (name: string) => writeFileSync(join(bin, name), "", { mode: 0o755 }),
  };
}
