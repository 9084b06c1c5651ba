import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import "./build-web.js";

// These come as hundreds of small modules, whose loading would be half of the daemon's start.
const BUNDLED = ["hono", "kysely", "zod"];

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys(dependencies).filter((name) => !BUNDLED.includes(name));
const sourcemap = process.env.SAYSO_COVERAGE ? "external" : false;
const base = { bundle: true, platform: "node", target: "node20", external, sourcemap, logLevel: "warning" };

rmSync("dist/chunks", { recursive: true, force: true });
await Promise.all([
  // CommonJS starts faster than an ES module, and hooks run before every command.
  build({
    ...base,
    entryPoints: ["src/cli/bin.ts"],
    outfile: "dist/sayso.cjs",
    format: "cjs",
    // A hook never loads an agent's installer, and main.js has its own copies.
    external: [...external, "./main.js", "*/install.js"],
  }),
  build({
    ...base,
    entryPoints: ["src/cli/main.ts"],
    outdir: "dist",
    format: "esm",
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
  }),
  build({ ...base, entryPoints: ["src/client/index.ts"], outfile: "dist/client.js", format: "esm" }),
  // The plugin is copied out of the package, so each of its files stands alone.
  build({
    ...base,
    entryPoints: ["adapters/agents/openclaw/plugin.ts", "adapters/agents/openclaw/resume.ts"],
    outdir: "dist/openclaw",
    format: "esm",
  }),
]);
chmodSync("dist/sayso.cjs", 0o755);

const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
writeFileSync("dist/BUNDLED-LICENSES.txt", licences.join("\n\n"));
