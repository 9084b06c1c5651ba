// From a profile to mounts and covers.
import { isWithin, lineage, parentOf } from "../../paths/disk.js";
import { repositoryMounts } from "../repository.js";
import type { Environment, Setting } from "../setting.js";
import { workplaceMounts } from "../sweep/agent-places.js";
import { withFixedMountPoints } from "../tools/own-directories.js";
import { missedBy, toolsFor } from "../tools/tools.js";
import { showMasked } from "./agent-files.js";
import { openByRules } from "./allow-rules.js";
import { deniedBy, hiddenByRules } from "./deny-rules.js";
import { linksTo, show } from "./links.js";
import { realPathOf, statOf } from "./look.js";
import { byDepth, type Cover, type Mount, mountAround, showsHost } from "./mounts.js";
import { loginsIn, system } from "./system.js";

const PACKAGE = parentOf(import.meta.dirname);
/** What runs outside with sayso's own code at the next command: Node, and the packages that it loads. */
const RUNS_ON = [
  process.execPath,
  `${PACKAGE}/package.json`,
  /^.*?\/node_modules(?=\/)/.exec(PACKAGE)?.[0] ?? `${PACKAGE}/node_modules`,
];

export interface Layout {
  mounts: Mount[];
  covers: Cover[];
  /** What the toolchains need in the environment. */
  env: Environment;
  /** What a rule opens, but that had to stay closed. */
  warnings: string[];
}

export async function layOut(setting: Setting): Promise<Layout> {
  const { profile, home, stateDir, ticket } = setting;
  const opened = openByRules(setting);
  const trees = [...profile.projects, ...profile.viewed];
  const places = [...trees, ...opened.mounts.map(({ path }) => path)];
  const deniedReads = await hiddenByRules(setting, places);
  const deniedWrites = profile.deniedWrites.flatMap((glob) => deniedBy(glob, places));
  const closed = [stateDir, ...(ticket.configFile ? [realPathOf(ticket.configFile) ?? stateDir] : []), ...deniedReads];
  const view: Mount[] = [
    ...system().mounts,
    ...profile.scratch.flatMap((directory) => show("write", directory)).filter(({ path }) => path !== home),
    ...(home === "/" ? [] : [{ kind: "blank", path: home } as const]),
    ...opened.mounts,
    ...(ticket.agentFiles ?? []).flatMap(showMasked),
    ...profile.viewed.flatMap((tree) => treeMounts("read", tree)),
    ...profile.projects.flatMap((tree) => treeMounts("write", tree)),
    ...profile.projects.filter((tree) => realPathOf(tree) === tree).flatMap(workplaceMounts),
    ...[setting.env.HOME, setting.env.PWD].flatMap((path) => (path && realPathOf(path) ? linksTo(path) : [])),
  ];
  const tools = await toolsFor(setting, view, closed);
  const wanted = [...view, ...tools.mounts]
    .filter((mount) => !showsHost(mount) || !closed.some((path) => isWithin(mount.path, path)))
    .map((mount) => frozenIfDenied(mount, deniedWrites));
  const { mounts, frozen } = nest(wanted, profile.projects);
  const isNeeded = (secret: string): boolean =>
    wanted.some(({ path }) => isWithin(path, secret)) || trees.some((tree) => isWithin(secret, tree));
  const ofSystem = [...system().secrets.filter((one) => !isNeeded(one)), ...profile.scratch.flatMap(loginsIn)];
  const hidden = [...closed, ...opened.credentials, ...tools.hidden, ...ofSystem];
  // A project must be able to install its packages, even if sayso's are among them.
  const ownCode = [
    import.meta.dirname,
    ...RUNS_ON.filter((path) => !profile.projects.some((tree) => isWithin(path, tree) || isWithin(tree, path))),
  ];
  const readOnly = [...frozen, ...deniedWrites, ...opened.settings, ...ownCode];
  const covers = [
    ...hidden.map((path): Cover => ({ kind: "hide", path })),
    ...readOnly.map((path): Cover => ({ kind: "freeze", path })),
  ];
  const warnings = [...opened.warnings, ...missedBy(setting, tools)];
  return { mounts: withFixedMountPoints(mounts), covers: withPins(covers, mounts), env: tools.env, warnings };
}

function treeMounts(kind: "read" | "write", tree: string): Mount[] {
  return realPathOf(tree) === tree ? [{ kind, path: tree }, ...repositoryMounts(kind, tree)] : [];
}

function frozenIfDenied(mount: Mount, denied: string[]): Mount {
  const isDenied = mount.kind === "write" && denied.some((path) => isWithin(mount.path, path));
  return isDenied ? { kind: "read", path: mount.path } : mount;
}

/** Leaves out the mounts that add nothing, or that would leave a placeholder on the host. */
function nest(wanted: Mount[], projects: readonly string[]): { mounts: Mount[]; frozen: string[] } {
  const mounts: Mount[] = [];
  const frozen: string[] = [];
  for (const mount of byDepth([...new Map(wanted.map((one) => [one.path, one])).values()])) {
    const around = mountAround(mount.path, mounts);
    if (around?.kind === "link" || (showsHost(around) && !statOf(mount.path))) continue;
    if (mount.kind === "read" && around?.kind === "write") {
      // A toolchain in scratch must not be changed. One in the project is the project's own.
      if (!projects.some((tree) => isWithin(mount.path, tree))) frozen.push(mount.path);
    } else if (!showsHost(around) || (mount.kind !== "link" && mount.kind !== "read")) {
      const pins = pinsAbove(mount.path, mounts).toReversed();
      mounts.push(...pins.map(({ path }): Mount => ({ kind: "write", path })), mount);
    }
  }
  return { mounts, frozen };
}

/** The covers that have something to do under these mounts, with the pins that keep them in place. */
export function withPins(covers: readonly Cover[], mounts: readonly Mount[]): Cover[] {
  const needed = covers.filter(({ kind, path }) => {
    const around = mountAround(path, mounts);
    return kind === "hide" ? showsHost(around) : around?.kind === "write";
  });
  return needed.flatMap((cover) => [...pinsAbove(cover.path, mounts), cover]);
}

/** A command that could rename a directory above a path could put anything in that path's place. */
function pinsAbove(path: string, mounts: readonly Mount[]): Cover[] {
  const around = mountAround(parentOf(path), mounts);
  if (around?.kind !== "write") return [];
  const between = lineage(parentOf(path)).filter((directory) => directory.length > around.path.length);
  return between.map((directory) => ({ kind: "pin", path: directory }));
}
