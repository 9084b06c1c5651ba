// What a command's caller must know when confinement gets in git's way.
import { hash } from "node:crypto";
import { childOf } from "../../paths/disk.js";
import { statOf } from "../files/look.js";
import { sight } from "../files/sight.js";
import { repositoryOf } from "../repository.js";
import type { Setting } from "../setting.js";
import type { Round } from "./round.js";

const SHA1_LENGTH = 40;

/** These matter only if the command fails. */
export function gitHints({ ticket, profile }: Setting, { staged }: Round): string[] {
  if (!/\bgit\b/.test(ticket.command)) return [];
  const cutOff = [...profile.projects, ...profile.viewed]
    .filter((tree) => statOf(childOf(tree, ".git"))?.isFile() && !repositoryOf(tree))
    .map((tree) => `The repository of ${tree} stayed closed, since its core.worktree does not name that directory.`);
  const [tracked] = staged.keys();
  return [...cutOff, ...(tracked ? [`Not even git may change an agent's settings, such as ${tracked}.`] : [])];
}

/** Git moves to another branch even where it cannot write a file, and then counts that file as changed. */
export function staleSettings(first: Round, last: Round): string[] {
  return [...last.staged]
    .filter(([path, object]) => first.staged.get(path) !== object && !holdsObject(path, object))
    .map(
      ([path]) =>
        `Git could not bring ${path} up to date, since it is an agent's setting. An unconfined \`git restore\` of it does.`,
    );
}

function holdsObject(path: string, object: string): boolean {
  const content = sight(path)?.content;
  const blob = Buffer.from(`blob ${content?.length}\0${content}`, "latin1");
  return hash(object.length === SHA1_LENGTH ? "sha1" : "sha256", blob) === object;
}
