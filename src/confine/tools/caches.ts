// Tools run what they find in their caches, so a confined command writes only to caches of its project's own.

import { mkdirSync, renameSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isCredentialName } from "../../base/credential-names.js";
import { words } from "../../base/word-lists.js";
import { isWithin, nameOf } from "../../paths/disk.js";
import { fileNameOf } from "../../protocol/ticket.js";
import { statOf } from "../files/look.js";
import { type Mount, mountAround, showsHost } from "../files/mounts.js";
import type { Copies } from "./settings.js";
import type { Survey } from "./survey.js";
import { pathEntries } from "./toolchains.js";

interface Cache {
  /** Where it is: the first of these that is set. `{npm.cache}` is a key in the tool's settings. */
  at: string;
  /** It is mounted if the user has it, or if one of these is on PATH or in the project. */
  signs?: string;
  /** It holds more than packages, so the user's does not show through. */
  isPrivate?: boolean;
}

const uid = process.getuid?.() ?? 0;

export const PNPM_STORE =
  "$pnpm_config_store_dir $npm_config_store_dir {npm.store-dir} {npm.storeDir} $PNPM_HOME/store";
const CACHES: Cache[] = [
  { at: "$XDG_CACHE_HOME", signs: "sh", isPrivate: true },
  { at: "~/.cache", signs: "sh", isPrivate: true },
  { at: "$npm_config_cache $NPM_CONFIG_CACHE {npm.cache} ~/.npm", signs: "npm .nvmrc package.json" },
  { at: PNPM_STORE, signs: "pnpm pnpm-lock.yaml" },
  { at: "$PNPM_HOME/.tools", signs: "pnpm" },
  { at: "{npm.cache-dir} $XDG_CACHE_HOME/pnpm" },
  { at: "$YARN_CACHE_FOLDER {npm.cache-folder} {npm.cacheFolder} $XDG_CACHE_HOME/yarn" },
  ...(uid === 0 ? [{ at: "/usr/local/share/.cache/yarn", signs: "yarn" }] : []),
  { at: "$YARN_GLOBAL_FOLDER {npm.globalFolder} ~/.yarn/berry", signs: ".yarnrc.yml yarn.lock" },
  { at: "$XDG_DATA_HOME/yarn/berry" },
  { at: "$BUN_INSTALL_CACHE_DIR $BUN_INSTALL/install/cache", signs: "bun" },
  { at: "$COREPACK_HOME $XDG_CACHE_HOME/node" },
  { at: "$npm_config_devdir $XDG_CACHE_HOME/node-gyp" },
  { at: "$PLAYWRIGHT_BROWSERS_PATH $XDG_CACHE_HOME/ms-playwright" },
  { at: "$CYPRESS_CACHE_FOLDER $XDG_CACHE_HOME/Cypress" },
  { at: "$PUPPETEER_CACHE_DIR ~/.cache/puppeteer" },
  { at: "$PIP_CACHE_DIR {pip.cache-dir} $XDG_CACHE_HOME/pip" },
  { at: "$UV_CACHE_DIR {uv.cache-dir} $XDG_CACHE_HOME/uv" },
  { at: "$POETRY_CACHE_DIR {poetry.cache-dir} $XDG_CACHE_HOME/pypoetry" },
  { at: "$PRE_COMMIT_HOME $XDG_CACHE_HOME/pre-commit" },
  { at: "$CARGO_HOME/registry", signs: "cargo" },
  { at: "$CARGO_HOME/git", signs: "cargo" },
  { at: "$GOPATH/pkg {go.GOPATH}/pkg ~/go/pkg", signs: "go" },
  { at: "$GOMODCACHE {go.GOMODCACHE}" },
  { at: "{mvn.localRepository} ~/.m2/repository", signs: "mvn mvnw" },
  { at: "~/.m2/wrapper", signs: "mvnw" },
  { at: "$GRADLE_USER_HOME", signs: "gradle gradlew", isPrivate: true },
  ...words("caches/modules-2 wrapper jdks").map((name) => ({ at: `$GRADLE_USER_HOME/${name}` })),
  // These hold what was compiled from the user's other projects.
  ...["$GOCACHE {go.GOCACHE}", "$CCACHE_DIR", "$SCCACHE_DIR", "$DENO_DIR", "$CARGO_TARGET_DIR"].map((at) => ({
    at,
    isPrivate: true,
  })),
];
/** What tools keep among their packages: logs, pre-commit's copies of unstaged changes, and browsers' profiles. */
const NO_PACKAGE = /^(_logs|patch\d.*|.*\.log|mcp-.*|daemon|.*profile.*)$/;
const LOOKS_LIKE_CACHE = /(cache|store|repository|\/pkg\/mod|\/go)$/i;

/** Tools run code from these directories in scratch, and tmux trusts the sockets in its own. */
const IN_SCRATCH = {
  node: ["node-compile-cache", `v8-compile-cache-${uid}`, `tsx-${uid}`, `jest_${uid.toString(36)}`],
  tmux: [`tmux-${uid}`],
};

export function locate(survey: Survey, { values }: Copies, at: string): string | undefined {
  const paths = words(at).map((spelling) => {
    const [, key = "", rest = ""] = /^\{(.+)\}(.*)$/.exec(spelling) ?? [];
    const set = values.get(key);
    const start = set && survey.named(set.value, set.file, LOOKS_LIKE_CACHE);
    return start ? start + rest : survey.expand(spelling);
  });
  return paths.find(Boolean);
}

/** `view` has the toolchains too. */
export function caches(survey: Survey, copies: Copies, view: Mount[]): Mount[] {
  const { cwd, profile, home } = survey.setting;
  const programs = new Set(pathEntries(survey).flatMap((entry) => survey.list(survey.follow(entry).real)));
  const has = (sign: string): boolean =>
    programs.has(sign) || [cwd, ...profile.projects].some((directory) => survey.stat(`${directory}/${sign}`));
  const general = ["$XDG_CACHE_HOME", "~/.cache"].flatMap((spelling) => survey.expand(spelling) ?? []);
  const onlyLooks = profile.projects.length === 0 && profile.viewed.length > 0;
  const mounts = (onlyLooks ? [] : CACHES).flatMap(({ at, signs, isPrivate }): Mount[] => {
    const path = locate(survey, copies, at);
    if (path === undefined) return [];
    const [place, users] = [survey.placeFor(path, view), survey.follow(path)];
    if (place.isPlanted || [home, ...profile.scratch].some((wide) => isWithin(wide, place.real))) return [];
    if (survey.isWritable(place.real) && !isInScratch(survey, place.real)) return [];
    const isShown = !isPrivate && !users.isPlanted && mayShowThrough(survey, users.real);
    const isApart = isMoved(survey, at, path) && !general.some((one) => isWithin(path, one));
    if (!isShown && !isApart && !words(signs).some(has)) return [];
    return [...place.links, ...own(survey, place.real, view, isShown ? users.real : undefined)];
  });
  const names = Object.entries(IN_SCRATCH).flatMap(([sign, directories]) => (has(sign) ? directories : []));
  const temporary = words("/tmp $TMPDIR").map((spelling) => survey.follow(survey.expand(spelling) ?? "/tmp").real);
  const standIns = [...new Set(temporary)]
    .filter((directory) => isInScratch(survey, directory) && statOf(directory))
    .flatMap((directory) => names.map((name) => join(directory, name)));
  // Confined code may have put something there while the directory was missing.
  for (const path of standIns) if (statOf(path)?.isDirectory() === false) ifAllowed(() => unlinkSync(path));
  return [...mounts, ...standIns.flatMap((path) => own(survey, path, view))];
}

const isInScratch = ({ view, setting }: Survey, real: string): boolean =>
  setting.profile.scratch.includes(mountAround(real, view)?.path ?? "");

/** Whether a variable or a setting has put a cache somewhere else than its usual place, which its spellings end with. */
function isMoved(survey: Survey, at: string, path: string): boolean {
  const usual = words(at).at(-1) ?? "";
  return !usual.includes("/") || survey.expand(usual) !== path;
}

function mayShowThrough(survey: Survey, real: string): boolean {
  const holdsClosed = survey.closed.some((path) => isWithin(path, real));
  return !!statOf(real)?.isDirectory() && !survey.isPrivate(real) && !survey.isWritable(real) && !holdsClosed;
}

function own(survey: Survey, path: string, view: Mount[], over?: string): Mount[] {
  const source = join(survey.setting.cacheDir, fileNameOf(path));
  // Where the host's directory shows, there must be one to mount on. In scratch, confined code could make the real one.
  const needsPoint = showsHost(mountAround(path, view));
  if (needsPoint) ifAllowed(() => mkdirSync(path, { recursive: true, mode: 0o700 }));
  if (needsPoint && !survey.stat(path)?.isDirectory()) return [];
  const strays = over ? survey.list(over).filter((name) => NO_PACKAGE.test(name) || isCredentialName(name)) : [];
  for (const name of strays) shadow(join(source, name), source, !!statOf(`${over}/${name}`)?.isDirectory());
  return [{ kind: "own", path, source, over }];
}

function ifAllowed(change: () => void): void {
  try {
    change();
  } catch {
    // Then a confined command cannot make that change either.
  }
}

/** Anything but a directory in the project's cache hides what the user's has under the same name. */
function shadow(path: string, source: string, isDirectory: boolean): void {
  const standIn = `.own-${nameOf(path)}`;
  mkdirSync(source, { recursive: true, mode: 0o700 });
  if (statOf(path)?.isDirectory()) renameSync(path, `${path}-${Date.now()}`);
  if (statOf(path)) return;
  if (isDirectory && !statOf(join(source, standIn))) mkdirSync(join(source, standIn));
  if (isDirectory) symlinkSync(standIn, path);
  else writeFileSync(path, "", { flag: "wx" });
}
