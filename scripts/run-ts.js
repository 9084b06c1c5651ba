// Runs a TypeScript file, which Node 20 cannot do itself: node scripts/run-ts.js FILE [ARGS...]
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const [file] = process.argv.splice(2, 1);
const outfile = `.cache/run/${basename(file, ".ts")}.js`;
await build({ entryPoints: [file], outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
await import(pathToFileURL(outfile).href);
