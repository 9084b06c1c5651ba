import { readlinkSync } from "node:fs";
import { resolve } from "node:path";
import { lineage, nameOf, parentOf } from "../../paths/disk.js";
import { realPathOf, statOf } from "./look.js";
import type { Mount } from "./mounts.js";

/** The links on the way to a path, so that a command can spell it as it does outside. The path must exist. */
export function linksTo(path: string): Mount[] {
  return lineage(resolve(path)).flatMap((step): Mount[] => {
    const parent = statOf(step)?.isSymbolicLink() ? realPathOf(parentOf(step)) : undefined;
    if (parent === undefined) return [];
    const target = readlinkSync(step);
    return [{ kind: "link", path: resolve(parent, nameOf(step)), target }, ...linksTo(resolve(parent, target))];
  });
}

/** The mounts that show what is at a path, if anything is. */
export function show(kind: "read" | "write", path: string): Mount[] {
  const real = realPathOf(path);
  if (real === undefined) return [];
  return [...(real === path ? [] : linksTo(path)), { kind, path: real }];
}
