// A user's project, with the recipes pasted from the manual, the pinned SDKs, and the client as it is published.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { transformSync } from "esbuild";
import { tokensOf } from "../../../../docs/markdown.js";
import { isInstalled, MODULES, VERSIONS } from "./pinned.js";

export const PAGE = readFileSync("docs/reference/frameworks.md", "utf8");

/** The first TypeScript block under a heading. */
export function recipeUnder(heading: string): string {
  const tokens = tokensOf(PAGE);
  const at = tokens.findIndex(({ type, text }) => type === "heading" && text === heading);
  if (at < 0) throw new Error(`the page has no heading "${heading}"`);
  return tokens.slice(at).find(({ type, lang }) => type === "code" && lang === "ts").text;
}

function tsc(cwd: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(resolve("node_modules/.bin/tsc"), args, { cwd, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

export function makeApp() {
  if (!isInstalled()) throw new Error("the pinned frameworks are not installed; use npm run test:agents");
  const root = mkdtempSync(join(tmpdir(), "sayso-app-"));
  const link = (target: string, name: string) => {
    mkdirSync(dirname(join(root, "node_modules", name)), { recursive: true });
    symlinkSync(resolve(target), join(root, "node_modules", name));
  };
  for (const name of Object.keys(VERSIONS)) link(join(MODULES, name), name);
  link("node_modules/@types/node", "@types/node");
  link("dist/client.js", "sayso/dist/client.js");
  copyFileSync("package.json", join(root, "node_modules/sayso/package.json"));
  let saved = 0;
  return {
    /** Saves a program without its types, and gives its file. */
    save(source: string) {
      const file = join(root, `agent-${++saved}.mjs`);
      writeFileSync(file, transformSync(source, { loader: "ts" }).code);
      return file;
    },
    typecheck(sources: string[]) {
      const emitted = tsc(".", "-p", "tsconfig.client.json", "--outDir", join(root, "node_modules/sayso/dist/types"));
      if (emitted.status !== 0) return emitted;
      const files = sources.map((_, index) => `recipe-${index}.mts`);
      for (const [index, file] of files.entries()) writeFileSync(join(root, file), sources[index]);
      const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node".split(" ");
      return tsc(root, ...flags, ...files);
    },
    remove: () => rmSync(root, { recursive: true, force: true }),
  };
}
