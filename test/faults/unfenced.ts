import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";

const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
const SECOND_READ = "if (readTextFile(file, kind) !== before) throw new Overtaken();";

/** Leaves the lock, the fresh read and the atomic write, which is what the two packages give by themselves. */
const withoutFence: Plugin = {
  name: "without-fence",
  setup({ onLoad }) {
    onLoad({ filter: /src\/store\/fence\.ts$/ }, () => ({
      contents: "export function fenceOthers() {} export function unregister() {}",
    }));
    onLoad({ filter: /src\/store\/locked-file\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      if (!source.includes(SECOND_READ)) throw new Error(`${path} no longer holds: ${SECOND_READ}`);
      return { contents: source.replace(SECOND_READ, ""), loader: "ts" };
    });
  },
};

/** Builds a CLI whose store has no fence, and gives its path. */
export async function buildUnfenced(directory: string) {
  symlinkSync(join(REPOSITORY, "node_modules"), join(directory, "node_modules"));
  await build({
    entryPoints: [join(REPOSITORY, "src/cli/main.ts")],
    outdir: join(directory, "unfenced"),
    outExtension: { ".js": ".mjs" },
    ...{ bundle: true, splitting: true, format: "esm", platform: "node", packages: "external" },
    plugins: [withoutFence],
  });
  return join(directory, "unfenced/main.mjs");
}
