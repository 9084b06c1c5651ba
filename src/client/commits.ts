// Reads the commits that a push would send. It is loaded only when a card needs them.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { findSystemProgram, SYSTEM_PATH } from "../base/system-programs.js";
import { COMMIT_MAX_CHARS, type CommitList, MAX_COMMITS, type Push } from "../protocol/pushes.js";

const TIMEOUT_MS = 3000;
/**
 * A repository's settings are not trusted. `config` and `rev-list` run no hook, pager or filter, but a partial clone
 * would fetch a missing commit with a program of its choice. Replacements and grafts would show another history.
 */
const HARMLESS = {
  PATH: SYSTEM_PATH,
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_GRAFT_FILE: "/dev/null/none",
};
const SETTINGS = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "core.commitGraph=false"];

async function git(directory: string, ...args: string[]): Promise<string> {
  const all = ["-C", directory, ...SETTINGS.flatMap((setting) => ["-c", setting]), ...args];
  const options = { cwd: "/", env: { ...process.env, ...HARMLESS }, timeout: TIMEOUT_MS };
  return (await promisify(execFile)(findSystemProgram("git") ?? "/usr/bin/git", all, options)).stdout;
}

/** The remote and its branch. Undefined if git's settings could send something else, or send it elsewhere. */
async function targetOf({ directory, branch, remote, destination }: Push): Promise<[string, string] | undefined> {
  const entries = (await git(directory, "config", "--list", "-z")).split("\0").map((entry) => entry.split("\n"));
  const settings = new Map(entries.map(([key, value = ""]) => [key, value]));
  const ofBranch = (key: string): string | undefined => settings.get(`branch.${branch}.${key}`);
  const name = remote ?? ofBranch("pushremote") ?? settings.get("remote.pushdefault") ?? ofBranch("remote") ?? "origin";
  const isTracked = settings.get(`remote.${name}.fetch`)?.endsWith(`refs/heads/*:refs/remotes/${name}/*`);
  if (!isTracked || ["push", "pushurl", "mirror"].some((key) => settings.has(`remote.${name}.${key}`)))
    return undefined;
  const mode = settings.get("push.default") ?? "simple";
  const keepsName =
    /^(simple|current)$/.test(mode) || (mode === "upstream" && ofBranch("merge") === `refs/heads/${branch}`);
  return destination !== undefined || keepsName ? [name, destination ?? branch] : undefined;
}

async function list(push: Push): Promise<CommitList | undefined> {
  const target = await targetOf(push);
  if (!target) return undefined;
  const revList = (...args: string[]): Promise<string> => git(push.directory, "rev-list", ...args, "--");
  const tracking = `refs/remotes/${target.join("/")}`;
  const isNew = (await revList("--ignore-missing", "--max-count=1", tracking)) === "";
  const range = [`refs/heads/${push.branch}`, "--not", isNew ? `--remotes=${target[0]}` : tracking];
  const [count, shown] = await Promise.all([
    revList("--count", ...range),
    revList(`--max-count=${MAX_COMMITS}`, "--oneline", "--no-color", "--encoding=UTF-8", ...range),
  ]);
  const newest = shown.split("\n").filter(Boolean).slice(0, MAX_COMMITS);
  const missingFrom = (isNew ? target[0] : target.join("/")).slice(0, COMMIT_MAX_CHARS);
  return { missingFrom, total: Number(count), newest: newest.map((commit) => commit.slice(0, COMMIT_MAX_CHARS)) };
}

/** The list only adds to a card, so one that cannot be read is left out. */
export const listCommits = (push: Push): Promise<CommitList | undefined> => list(push).catch(() => undefined);
