// What the user's toolchains need in order to work confined.

import { MINUTE } from "../../base/duration.js";
import { words } from "../../base/word-lists.js";
import { nameOf, parentOf } from "../../paths/disk.js";
import { type Mount, mountAround } from "../files/mounts.js";
import type { Environment, Setting } from "../setting.js";
import { caches, locate, PNPM_STORE } from "./caches.js";
import { copyGitConfig } from "./git-config.js";
import { authorities, type Copies, copySettings } from "./settings.js";
import { Survey } from "./survey.js";
import { credentialsAmong, toolchains } from "./toolchains.js";
import { missedVariables } from "./variables.js";

/** A check for a newer version would raise a card for a host that the command does not need, and no update could be installed. */
const NO_UPDATE_CHECKS = { npm_config_update_notifier: "false", PIP_DISABLE_PIP_VERSION_CHECK: "1" };

/** What lies deep in a toolchain is not watched, and is looked at again after this long. */
const FRESH_MS = 5 * MINUTE;
const MAX_REMEMBERED = 16;
/** It is the session's own, and is there whatever the profile says. */
const SHARED_MEMORY = "/dev/shm";

export interface Tools {
  mounts: Mount[];
  /** The credentials that those mounts would show. */
  hidden: string[];
  env: Environment;
  /** Whole sentences for a command that has failed, each with the commands that it concerns. */
  hints: [RegExp, string][];
}

const remembered = new Map<string, { survey: Survey; tools: Tools; until: number }>();

/** `view` has all the other mounts. `closed` are the paths that stay hidden, which git must not try to add. */
export async function toolsFor(setting: Setting, view: Mount[], closed: string[]): Promise<Tools> {
  const key = JSON.stringify([setting.cwd, setting.cacheDir, view, closed]);
  const last = remembered.get(key);
  if (last && Date.now() < last.until && last.survey.holdsFor(setting.env)) return last.tools;
  const survey = new Survey(setting, view, closed);
  const tools = await findTools(survey);
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(key, { survey, tools, until: Date.now() + FRESH_MS });
  return tools;
}

/** Whole sentences on what a command that has failed went without. */
export function missedBy({ env, ticket: { command } }: Setting, { hints }: Tools): string[] {
  return [...hints.flatMap(([about, hint]) => (about.test(command) ? hint : [])), ...missedVariables(env, command)];
}

async function findTools(survey: Survey): Promise<Tools> {
  const copies = await copySettings(survey);
  copyGitConfig(survey, copies);
  const named = (key: string, looksRight: RegExp): string[] => {
    const set = copies.values.get(key);
    return [set && survey.named(set.value, set.file, looksRight)].flatMap((path) => path ?? []);
  };
  const more = [
    ...named("npm.prefix", /npm[^/]*$/).map((path) => `${path}/bin`),
    ...named("git.core.hookspath", /hooks$/),
  ];
  const isUnseen = ({ path }: Mount): boolean => mountAround(path, survey.view)?.kind !== "read";
  const programs = [...toolchains(survey, more), ...authorities(survey, copies)].filter(isUnseen);
  const view = [...survey.view, ...programs];
  const owned = caches(survey, copies, view);
  // Chromium does not start unless it can make a profile.
  const browser = { CHROME_CONFIG_HOME: `${survey.setting.home}/.cache/chrome-config` };
  const env = {
    ...temporaryDirectories(survey),
    ...pinPnpmStore(survey, copies, owned),
    ...browser,
    ...forRoot(survey),
    ...NO_UPDATE_CHECKS,
  };
  const texts = [...copies.texts].flatMap(([path, content]): Mount[] => {
    const { real, links, isPlanted } = survey.placeFor(path, view);
    return isPlanted || survey.isWritable(real) ? [] : [...links, { kind: "text", path: real, content }];
  });
  // A toolchain that is itself a project, or that a rule lets the command change, stays as it is.
  const isOpen = ({ path }: Mount): boolean =>
    survey.view.some((mount) => mount.kind === "write" && mount.path === path);
  const mounts = [...programs, ...owned, ...cargoLocks(owned), ...texts].filter((mount) => !isOpen(mount));
  return { mounts, hidden: credentialsAmong(survey, programs), env, hints: hintsFor(copies) };
}

/** Run by root, tar gives files to other users, and fails if it cannot. No other user exists in confinement. */
function forRoot(survey: Survey): Environment {
  if (process.getuid?.() !== 0) return {};
  return { TAR_OPTIONS: `--no-same-owner ${survey.variable("TAR_OPTIONS") ?? ""}`.trim() };
}

function temporaryDirectories(survey: Survey): Environment {
  const isWritable = (path = ""): boolean => path.startsWith("/") && survey.isWritable(survey.follow(path).real);
  const fallback = isWritable("/tmp") ? "/tmp" : SHARED_MEMORY;
  const env: Environment = fallback === "/tmp" || survey.variable("TMPDIR") ? {} : { TMPDIR: fallback };
  for (const name of words("TMPDIR TMP TEMP GOTMPDIR TMUX_TMPDIR XDG_RUNTIME_DIR")) {
    const path = survey.variable(name);
    if (path && !isWritable(path)) env[name] = name === "XDG_RUNTIME_DIR" ? SHARED_MEMORY : fallback;
  }
  return env;
}

/** Unless it is told where its store is, pnpm makes one in the project, since it cannot link across mounts. */
function pinPnpmStore(survey: Survey, copies: Copies, owned: Mount[]): Environment {
  const [store, file] = [locate(survey, copies, PNPM_STORE), survey.expand("$XDG_CONFIG_HOME/pnpm/rc")];
  if (!store || !file || mountAround(survey.placeFor(store).real, owned)?.kind !== "own") return {};
  copies.texts.set(file, `${copies.texts.get(file) ?? ""}store-dir=${store}\n`);
  return { pnpm_config_store_dir: store };
}

/** Cargo's home cannot be written, so its locks lead into the cache that they guard. */
function cargoLocks(owned: Mount[]): Mount[] {
  const registry = owned.find(({ kind, path }) => kind === "own" && nameOf(path) === "registry");
  return words(registry && ".package-cache .package-cache-mutate").map((name) => {
    return { kind: "link", path: `${parentOf(registry?.path ?? "")}/${name}`, target: `registry/${name}` };
  });
}

function hintsFor({ stripped, values }: Copies): Tools["hints"] {
  const installs = /\b(p?np[mx]|yarn|bunx?|pip3?|uvx?|poetry|conda|cargo|go|mvnw?|gradlew?)\b/;
  const signs = ["commit", "tag"].some((kind) =>
    /^(true|yes|on|1)$/i.test(values.get(`git.${kind}.gpgsign`)?.value ?? ""),
  );
  const hints: Tools["hints"] = [];
  if (stripped.size > 0)
    hints.push([installs, `It did not get the logins for registries in ${[...stripped].join(", ")}.`]);
  if (signs)
    hints.push([
      /\bgit\b.*\b(commit|tag|merge|rebase|cherry-pick|revert|am)\b/s,
      "The user signs commits, and the key is out of reach. Do not turn signing off.",
    ]);
  return hints;
}
