// Finds the push whose commits a card can list. Where the list could be wrong, it finds none.
import { hash } from "node:crypto";
import type { Host } from "../base/host.js";
import type { Assessment } from "../model/assessment.js";
import { Budget } from "../paths/budget.js";
import { childOf, Disk } from "../paths/disk.js";
import { Projects } from "../paths/projects.js";
import type { RunEffect } from "../shell/effect.js";
import { branchOf, gitDirectoryOf } from "../shell/runs/repositories.js";
import type { Evidence } from "./judgement.js";

type Part = Evidence["effects"][number]["effect"];

/** The options that change neither which commits go nor where. */
const PLAIN_OPTION =
  /^(-[ufqv]+|--(set-upstream|force|force-with-lease(=.*)?|force-if-includes|quiet|verbose|no-verify|porcelain|progress|atomic|follow-tags))$/;
const NAME = /^(?!.*\.\.)[\p{L}\d_][\p{L}\d_./@+-]*$/u;
const REF_MAX_BYTES = 1024;

const isCall = (part: Part, name: string, ...first: string[]): part is RunEffect =>
  part.kind === "run" && part.name === name && first.every((word, at) => part.words[at]?.text === word);

/** `git commit` adds to the branch, and with `--amend` takes from it too. */
const addsCommit = (part: Part): boolean =>
  isCall(part, "git", "commit") && !part.words.some(({ text }) => text.startsWith("--am"));

const leavesBranches = (part: Part): boolean =>
  isCall(part, "git", "add") || isCall(part, "gh", "pr", "create") || (part as Part).impact === "look";

/** Where git runs, and what follows `push` besides plain options. */
function readCall(
  { args, directories, env }: RunEffect,
  disk: Disk,
): { directory: string; operands: string[] } | undefined {
  const [start, other] = directories;
  if (start === undefined || other !== undefined || env.size > 0 || args.some(({ unknown }) => unknown))
    return undefined;
  const texts = args.map(({ text }) => text);
  const [place = ".", subcommand, ...rest] = texts[0] === "-C" ? texts.slice(1) : [".", ...texts];
  const operands = rest.filter((word) => !PLAIN_OPTION.test(word));
  return subcommand === "push" && operands.length <= 2
    ? { directory: disk.resolve(place, start).path, operands }
    : undefined;
}

/** A branch is a file of its own, or else a line in one of two files that hold them all. */
function pinOf(branch: string, gitDirectory: string, disk: Disk): string {
  const files = [`refs/heads/${branch}`, "reftable/tables.list", "packed-refs"];
  const file = files.map((name) => childOf(gitDirectory, name)).find((path) => disk.inspect(path)?.kind === "file");
  return hash("sha256", JSON.stringify([branch, file, file && disk.host.digest(file, REF_MAX_BYTES)]), "base64url");
}

export function pushOf({ effects }: Evidence, host: Host): Assessment["push"] {
  const parts = effects.map(({ effect }) => effect);
  const run = parts.find((part) => isCall(part, "git", "push"));
  const others = parts.filter((part) => part !== run);
  if (!run || !others.every((part) => leavesBranches(part) || addsCommit(part))) return undefined;
  const disk = new Disk(host, new Budget());
  const call = readCall(run, disk);
  if (!call) return undefined;
  const { directory, operands } = call;
  const projects = new Projects(disk, directory);
  const tree = projects.workTreeOf(directory);
  if (tree === undefined) return undefined;
  const [remote, refspec = "HEAD"] = operands;
  const [source, destination, more] = refspec
    .replace(/^\+/, "")
    .split(":")
    .map((name) => name.replace(/^refs\/heads\//, ""));
  const branch = source === "HEAD" ? branchOf(tree, disk) : source;
  const arePlain = [branch, remote, destination].every((name) => name === undefined || NAME.test(name));
  if (branch === undefined || more !== undefined || !arePlain || destination?.startsWith("refs/")) return undefined;
  const pin = pinOf(branch, gitDirectoryOf(projects.inMainTree(tree), disk), disk);
  return { directory, branch, remote, destination, pin, addsCommit: others.some(addsCommit) };
}
