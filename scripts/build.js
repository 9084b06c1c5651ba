import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";
import "./build-web.js";

const base = { bundle: true, platform: "node", target: "node20", packages: "external", logLevel: "warning" };

rmSync("dist/chunks", { recursive: true, force: true });
await Promise.all([
  // CommonJS starts faster than an ES module, and hooks run before every command.
  build({
    ...base,
    entryPoints: ["src/cli/bin.ts"],
    outfile: "dist/sayso.cjs",
    format: "cjs",
    external: ["./main.js"],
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
