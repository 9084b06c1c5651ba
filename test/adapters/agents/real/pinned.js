import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const VERSIONS = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.3",
  "@google/gemini-cli": "0.72.0",
  "@github/copilot": "1.0.102",
  [`opencode-${process.platform}-${process.arch}`]: "1.19.5",
  "@mariozechner/pi-coding-agent": "0.73.1",
};

const cache = fileURLToPath(new URL("../../../../.cache/agents", import.meta.url));
const modules = join(cache, "node_modules");
const manifest = JSON.stringify({ private: true, dependencies: VERSIONS });
const stamp = join(cache, "installed.json");

/** How each copy is started. No install script is run, so Claude Code is called in its platform's package. */
export const PINNED = {
  claude: [join(modules, `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`)],
  codex: [process.execPath, join(modules, "@openai/codex/bin/codex.js")],
  gemini: [process.execPath, join(modules, "@google/gemini-cli/bundle/gemini.js")],
  copilot: [join(modules, `@github/copilot-${process.platform}-${process.arch}/copilot`)],
  opencode: [join(modules, `opencode-${process.platform}-${process.arch}/bin/opencode`)],
  pi: [process.execPath, join(modules, "@mariozechner/pi-coding-agent/dist/cli.js")],
};

export function isInstalled() {
  return existsSync(stamp) && readFileSync(stamp, "utf8") === manifest;
}

export function install() {
  rmSync(cache, { recursive: true, force: true });
  mkdirSync(cache, { recursive: true });
  writeFileSync(join(cache, "package.json"), manifest);
  const flags = ["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", "--prefix", cache, ...flags], { cwd: cache, stdio: "inherit" });
  // npm passes over an optional package that it fails to fetch, and the programs themselves are in those.
  const needed = [
    PINNED.claude[0],
    PINNED.copilot[0],
    join(modules, `@openai/codex-${process.platform}-${process.arch}`),
  ];
  const missing = needed.find((path) => !existsSync(path));
  if (missing) throw new Error(`npm did not install ${missing}`);
  writeFileSync(stamp, manifest);
}
