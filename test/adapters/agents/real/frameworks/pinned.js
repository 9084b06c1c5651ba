// The SDKs that docs/reference/frameworks.md has recipes for. They are large, so they are no dependencies of the package.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const VERSIONS = {
  "@anthropic-ai/claude-agent-sdk": "0.3.358",
  "@openai/agents": "0.20.0",
  ai: "7.1.5",
  "@ai-sdk/openai": "4.0.133",
  zod: "4.6.7",
};

const cache = fileURLToPath(new URL("../../../../../.cache/frameworks", import.meta.url));
const manifest = JSON.stringify({ private: true, dependencies: VERSIONS });
const stamp = join(cache, "installed.json");

export const MODULES = join(cache, "node_modules");

export function isInstalled() {
  return existsSync(stamp) && readFileSync(stamp, "utf8") === manifest;
}

export function install() {
  rmSync(cache, { recursive: true, force: true });
  mkdirSync(cache, { recursive: true });
  writeFileSync(join(cache, "package.json"), manifest);
  const flags = ["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", "--prefix", cache, ...flags], { cwd: cache, stdio: "inherit" });
  // npm passes over an optional package that it fails to fetch, and the Claude Agent SDK's program is in one.
  const program = join(MODULES, `@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}`);
  if (!existsSync(program)) throw new Error(`npm did not install ${program}`);
  writeFileSync(stamp, manifest);
}
