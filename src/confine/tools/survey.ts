// How the keeper looks for the user's tools. It remembers what it saw, so the work is repeated only after a change.

import { closeSync, constants, fstatSync, openSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { IN_HOME } from "../../base/credential-names.js";
import { words } from "../../base/word-lists.js";
import { childOf, expandHome, isWithin, lineage, nameOf, parentOf } from "../../paths/disk.js";
import { entriesOf, ifReachable, statOf } from "../files/look.js";
import { type Mount, mountAround, showsHost } from "../files/mounts.js";
import type { Environment, Setting } from "../setting.js";

const MAX_LINKS = 40;
const MAX_FILE_BYTES = 1 << 20;
const DEFAULTS: Partial<Environment> = {
  XDG_CACHE_HOME: "~/.cache",
  XDG_CONFIG_HOME: "~/.config",
  XDG_DATA_HOME: "~/.local/share",
  XDG_STATE_HOME: "~/.local/state",
  BUN_INSTALL: "~/.bun",
  CARGO_HOME: "~/.cargo",
  GRADLE_USER_HOME: "~/.gradle",
  PNPM_HOME: "$XDG_DATA_HOME/pnpm",
};

export interface FollowedPath {
  /** Where the path leads, whether or not anything is there. */
  real: string;
  links: Mount[];
  /** A link on the way leads out of a place where confined code may have put it. */
  isPlanted: boolean;
}

const stampOf = (stats: Stats | undefined, isListed: boolean): number | undefined =>
  stats && (stats.isDirectory() && !isListed ? stats.ino : stats.ctimeMs);

export class Survey {
  private readonly seen = new Map<string, { stamp?: number; isListed: boolean }>();
  private readonly variables = new Map<string, string | undefined>();

  /** `view` has the mounts that are there without any tool, and `closed` the paths that must stay out of reach. */
  constructor(
    readonly setting: Setting,
    readonly view: readonly Mount[],
    readonly closed: readonly string[],
  ) {}

  /** Whether all that it has looked at is as it was. */
  holdsFor(env: Environment): boolean {
    for (const [name, value] of this.variables) if (env[name] !== value) return false;
    for (const [path, { stamp, isListed }] of this.seen) if (stampOf(statOf(path), isListed) !== stamp) return false;
    return true;
  }

  variable(name: string): string | undefined {
    this.variables.set(name, this.setting.env[name]);
    return this.setting.env[name] || undefined;
  }

  stat(path: string, isListed = false): Stats | undefined {
    const stats = statOf(path);
    if (isListed || !this.seen.has(path)) this.seen.set(path, { stamp: stampOf(stats, isListed), isListed });
    return stats;
  }

  list(directory: string): string[] {
    return this.stat(directory, true) ? entriesOf(directory).map(({ name }) => name) : [];
  }

  /** The absolute path for a spelling that may start with `~` or a variable. Of a list of paths, it is the first. */
  expand(spelling: string): string | undefined {
    const [, name, rest = ""] = /^\$\{?(\w+)\}?(.*)$/.exec(spelling) ?? [];
    const start = name ? (this.variable(name)?.split(":")[0] ?? this.expand(DEFAULTS[name] ?? "")) : spelling;
    const path = start && expandHome(start + rest, this.setting.home);
    return path?.startsWith("/") ? path : undefined;
  }

  follow(path: string): FollowedPath {
    const [steps, links] = [path.split("/"), [] as Mount[]];
    let [real, exists] = ["/", true];
    for (let step = steps.shift(); step !== undefined && links.length <= MAX_LINKS; step = steps.shift()) {
      const next: string = step === ".." ? parentOf(real) : step && step !== "." ? childOf(real, step) : real;
      const stats: Stats | undefined = exists || step === ".." ? this.stat(next) : undefined;
      const target = stats?.isSymbolicLink() ? ifReachable(() => readlinkSync(next)) : undefined;
      exists = stats !== undefined;
      if (target === undefined) real = next;
      else {
        links.push({ kind: "link", path: next, target });
        steps.unshift(...target.split("/"));
        if (target.startsWith("/")) real = "/";
      }
    }
    const leadsOut = (link: Mount): boolean => ![undefined, this.placeOf(real)].includes(this.placeOf(link.path));
    return { real, links, isPlanted: links.length > MAX_LINKS || links.some(leadsOut) };
  }

  isWritable(real: string): boolean {
    return mountAround(real, this.view)?.kind === "write";
  }

  /** The place around a path in which confined code may have written, in this session or in another project's. */
  placeOf(real: string): string | undefined {
    const { home, profile } = this.setting;
    if (this.isWritable(real)) return mountAround(real, this.view)?.path;
    const isTree = (directory: string): boolean => !isWithin(home, directory) && !!statOf(`${directory}/.git`);
    return profile.viewed.find((tree) => isWithin(real, tree)) ?? lineage(real).find(isTree);
  }

  /** Whether a directory is too wide, or too secret, to be shown as a tool's. */
  isPrivate(real: string): boolean {
    const { home, profile } = this.setting;
    const wide = [...profile.projects, ...profile.scratch, ...words(".cache .local/share .local/state")];
    const secret = [...IN_HOME.map((name) => childOf(home, name)), "/proc", "/dev"];
    return (
      [...wide, ...secret].some((path) => isWithin(path.startsWith("/") ? path : childOf(home, path), real)) ||
      [...secret, ...this.closed].some((path) => isWithin(real, path))
    );
  }

  /** Where a mount must lie to be found under a path. A link at the end is replaced, unless the host's own shows there. */
  placeFor(path: string, view = this.view): FollowedPath {
    const above = this.follow(parentOf(path));
    const real = childOf(above.real, nameOf(path));
    return showsHost(mountAround(real, view)) ? this.follow(path) : { ...above, real };
  }

  /** The text of a small, plain file. */
  read(path: string): string | undefined {
    const { real, isPlanted } = this.follow(path);
    if (isPlanted || this.closed.some((one) => isWithin(real, one)) || !statOf(real)?.isFile()) return undefined;
    const fd = ifReachable(() => openSync(real, constants.O_RDONLY | constants.O_NONBLOCK));
    if (fd === undefined) return undefined;
    try {
      // Confined code may have swapped a step of the path since it was followed.
      const [stats, opened] = [fstatSync(fd), readlinkSync(`/proc/self/fd/${fd}`)];
      const isFine = opened === real && stats.isFile() && stats.size <= MAX_FILE_BYTES;
      return isFine ? legacyHookDecode(readFileSync(fd)).replaceAll("\r\n", "\n") : undefined;
    } finally {
      closeSync(fd);
    }
  }

  /** A path that a file of settings names. If confined code may have written that file, the path must look the part. */
  named(spelling: string, file: string, looksRight: RegExp): string | undefined {
    const path = this.expand(spelling.replace(/^\$\{user\.home\}/, "~"));
    const isTrusted = this.placeOf(this.follow(file).real) === undefined;
    return path && (isTrusted || looksRight.test(this.follow(path).real)) ? path : undefined;
  }
}
