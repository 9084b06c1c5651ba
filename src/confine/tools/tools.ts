// What the user's toolchains need in order to work confined.
import { join } from "node:path";
import { isWithin } from "../../paths/disk.js";
import { show } from "../files/links.js";
import { realPathOf } from "../files/look.js";
import type { Mount } from "../files/mounts.js";
import type { Environment, Setting } from "../setting.js";

export interface Tools {
  mounts: Mount[];
  /** The credentials that those mounts would show. */
  hidden: string[];
  env: Environment;
}

/** `denied` are the paths that deny rules hide, which git must not try to add. */
export function toolsFor({ env, home, cacheDir }: Setting, _denied: readonly string[]): Tools {
  const onPath = (env.PATH ?? "").split(":").filter((directory) => directory.startsWith("/"));
  const programs = onPath.filter((directory) => !isWithin(home, realPathOf(directory) ?? "/"));
  const npm = join(home, ".npm");
  const cache: Mount = { kind: "own", path: npm, source: join(cacheDir, "npm"), over: realPathOf(npm) };
  return { mounts: [...programs.flatMap((directory) => show("read", directory)), cache], hidden: [], env: {} };
}
