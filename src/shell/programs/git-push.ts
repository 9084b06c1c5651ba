// A push's target is its remote, followed by the branch that it moves unless that is a topic branch.
import { isGraver } from "../../model/impact.js";
import { phrase } from "../../model/phrase.js";
import { type Arg, knownPart } from "../arg.js";
import type { Target } from "../effect.js";
import { isGiven, operandsOf, valuesOf } from "../rating/call-words.js";
import { isEnvironment, wordsIn } from "../rating/environments.js";
import type { RatedCall, Repository } from "../rating/program.js";
import { listOf } from "../rating/rate-lines.js";
import type { Rating } from "../rating/reading.js";
import { distinct, named, remoteAddressOf, SOME_TARGET } from "../rating/targets.js";

const MAIN_BRANCHES = ["main", "master"];
const LONG_LIVED =
  /^(main|master|trunk|default|develop|stable|next|beta|test|testing|demo|pages|gh-pages|(web)?site|www|web|public)$|^(releases?|deploy|env|environments?)(\/|[_-]v?\d|$)|\.(com|org|net|io)$/i;
const LIKE_A_VERSION = /^([\w@/-]+[@/-])?v\d+(\.\d+)+|^v?\d+(\.\d+)+|^v\d+$|@\d+\.\d/;
const TAGS = "tags";
const ALL = "all branches";
const NO_REPOSITORY: Repository = { heads: [], isTag: () => false, isDefault: () => false };

/** What a push moves: a branch, `TAGS` or `ALL`. Undefined if that cannot be told. */
interface Moved {
  name?: string;
  /** The command does not name it, and it is the branch that is checked out. */
  isHead?: boolean;
}

/** `staging`, `prod-eu` and `staging/web` are, while `dev/ana` and `fix/prod-crash` are not. */
function isNamedLikeEnvironment(branch: string): boolean {
  const [first = "", second] = branch.split("/");
  const words = wordsIn(first);
  if (second !== undefined) return words.length === 1 && first !== "dev" && words.some(isEnvironment);
  if (first.startsWith("dev-")) return /^dev-(\d+|[a-z]{2})$/.test(first);
  return (
    words.length <= 3 && words.some(isEnvironment) && !/^(fix|feat|feature|bug|chore|hotfix)$/.test(words[0] ?? "")
  );
}

function headsOf(heads: Repository["heads"]): Moved[] {
  return heads.map((name) => ({ name, isHead: true }));
}

function movedBy(refspec: Arg, repository: Repository): Moved[] {
  const { text, unknown } = refspec;
  if (unknown?.heads) return headsOf(unknown.heads);
  // The known part of `"$(git branch --show-current):main"` is empty, so its end is read as it was written.
  const written = unknown?.plain ? /:([\w./-]+)["']?$/.exec(text)?.[1] : undefined;
  if (unknown && written === undefined) return [{}];
  const destination = written ?? text.slice(text.lastIndexOf(":") + 1).replace(/^\+/, "");
  if (/^(HEAD|@)$/.test(destination)) return headsOf(repository.heads);
  const branch = destination.replace(/^(refs\/)?heads\//, "");
  const isTag = branch === destination && (LIKE_A_VERSION.test(branch) || repository.isTag(branch));
  if (isTag || /^(refs\/)?tags\//.test(destination)) return [{ name: TAGS }];
  if (branch === "" || branch.includes("*")) return [...MAIN_BRANCHES, ALL].map((name) => ({ name }));
  return [{ name: branch }];
}

function allMovedBy({ words }: RatedCall, refspecs: Arg[], repository: Repository): Moved[] {
  const pushesAll = isGiven(words, "--all|--branches|--mirror");
  const pushesTags = isGiven(words, "--tags") || refspecs[0]?.text === "tag";
  const named = pushesTags && refspecs[0]?.text === "tag" ? refspecs.slice(2) : refspecs;
  return [
    ...(pushesAll ? [...MAIN_BRANCHES, ALL].map((name) => ({ name })) : []),
    ...(pushesTags || isGiven(words, "--follow-tags") ? [{ name: TAGS }] : []),
    ...(named.length > 0 || pushesAll || pushesTags
      ? named.flatMap((refspec) => movedBy(refspec, repository))
      : headsOf(repository.heads)),
  ];
}

export const remoteOf = (arg: Arg): Target => remoteAddressOf(arg) ?? named(arg);

export function ratePush(call: RatedCall): Rating {
  const { words, rating } = call;
  const [first = valuesOf(words, "--repo").at(-1), ...refspecs] = operandsOf(words, 1);
  const remote = first && remoteOf(first);
  const repository = call.repository?.(words.directories) ?? NO_REPOSITORY;
  // The remote of a bare `git push` is in git's settings, which are not read. It is nearly always this one.
  const remoteName = remote ? remote.name : "origin";
  const isTopic = ({ name }: Moved): boolean =>
    name !== undefined &&
    ![TAGS, ALL].includes(name) &&
    !name.startsWith("refs/") &&
    !LONG_LIVED.test(name) &&
    !isNamedLikeEnvironment(name) &&
    !repository.isDefault(remoteName ?? "origin", name);
  const moved = allMovedBy(call, refspecs, repository);
  const notable = moved.filter((one) => !isTopic(one));
  const targets: Target[] = notable.map(({ name }) => {
    const kind = remote?.kind ?? "other";
    const isRead = name !== undefined && remoteName !== undefined && named({ text: name }).name !== undefined;
    return { kind, name: isRead ? `${remoteName} ${name}` : undefined, pushed: true, broadly: remote?.name };
  });
  if (remote && (notable.length < moved.length || moved.length === 0)) targets.push(remote);
  // The first operand may be the value of an option that is not listed.
  if (words.operands[1]?.sure === false) targets.push(SOME_TARGET);
  const implied = notable.flatMap(({ name = "?", isHead }) => (isHead ? `HEAD=${name}` : []));
  const base = { ...rating, targets: distinct(targets), paths: [] };
  // A rehearsal moves no branch, and tells only an address anything.
  if (!isGraver(rating.impact, "work")) return { ...base, targets: remote?.kind === "address" ? [remote] : [] };
  return { ...base, implied, ...gravityOf(call, refspecs, moved, first ? (remote?.name ?? first.text) : undefined) };
}

function gravityOf({ words, rating }: RatedCall, refspecs: Arg[], moved: Moved[], remote?: string): Partial<Rating> {
  const place = remote === undefined ? phrase`its remote` : phrase`${remote}`;
  const deleted = isGiven(words, "-d|--delete") ? refspecs : refspecs.filter((arg) => /^\+?:./.test(arg.text));
  if (deleted.length > 0) {
    const names = listOf(deleted.map((arg) => arg.text.replace(/^\+?:/, "")));
    return { impact: "destroy", does: phrase`deletes ${names} on ${place}` };
  }
  const names = moved.some(({ name }) => name === ALL) ? [ALL] : moved.flatMap(({ name }) => name ?? []);
  const what = names.length > 0 ? phrase` ${listOf([...new Set(names)])}` : [];
  const isForced = isGiven(words, "-f|--force|--force-with-lease|--mirror");
  if (isForced || refspecs.some((arg) => /^[+:]/.test(knownPart(arg)) && arg.text !== ":")) {
    return { impact: "destroy", does: phrase`force-pushes${what} to ${place}` };
  }
  return rating.impact === "destroy" ? {} : { does: phrase`pushes${what} to ${place}` };
}
