// The table rates a call by its words. Here the rest is added: where its paths lead, and what it is handed.

import { graver, type Impact, isGraver } from "../../model/impact.js";
import { type Phrase, phrase } from "../../model/phrase.js";
import { childOf, expandHome, isWithin, lineage, mayBePath, parentOf } from "../../paths/disk.js";
import { splitGlob } from "../../paths/glob.js";
import { type Arg, isAsGoodAsKnown, likelyGlob, literal } from "../arg.js";
import type { Gravity, Target } from "../effect.js";
import type { Findings, Run, Scope } from "../findings.js";
import type { Credential } from "../secrets/credentials.js";
import { secretsShownBy } from "../secrets/shown-secrets.js";
import { environmentOf } from "../syntax/assignments.js";
import { realDirectories } from "../syntax/state.js";
import { rateCarried } from "./carried.js";
import { deedsOfCode, readInlineCode } from "./inline-code.js";
import { listOf } from "./rate-lines.js";
import { rateScript } from "./read-program.js";
import type { Rating } from "./reading.js";
import { remotesOf } from "./remotes.js";

export interface Rated extends Gravity {
  reaches: string[];
  targets: Target[];
  guessed: boolean;
  onlyWrites?: boolean;
  secrets: Credential[];
  /** It is graver than its line for something that it plainly does, and not for want of knowing or for where it works. */
  isDeliberate?: boolean;
}

const INSTALLED_IN = ["node_modules/.bin", ".venv/bin", "venv/bin"];

export function rateRun(findings: Findings, scope: Scope, run: Run, script: string | undefined): Rated {
  findings.disk.budget.spend(2 * run.args.length);
  const rating = baseRating(findings, scope, run);
  const rated: Rated = {
    impact: rating.impact,
    does: rating.does,
    reaches: [],
    targets: [...(rating.targets ?? [])],
    guessed: !!rating.guessed,
    onlyWrites: rating.onlyWrites,
    secrets: [],
  };
  const raise = (impact: Impact, also: Phrase, target?: Target): void => {
    rated.impact = graver(rated.impact, impact);
    rated.does = phrase`${rated.does}, ${also}`;
    if (target && !rated.targets.some(({ name }) => name === target.name)) rated.targets.push(target);
  };

  const { carries, discards } = run.reading;
  if (carries && findings.analyseElsewhere && run.located.installed && !run.reading.opaque) {
    Object.assign(rated, rateCarried(carries, findings.disk, findings.analyseElsewhere));
    // Even a look tells that machine something, so it is a look at an address.
    if (rated.impact === "look") rated.targets = [{ name: carries.place, kind: "address" }];
  }

  const env = environmentOf(scope.state);
  if (env.size > 0) raise("work", phrase`with ${[...env.keys()].join(", ")} set`);
  if (!run.located.installed) rated.impact = graver(rated.impact, "work");
  if (rating.ifInstalled !== undefined && !isInstalled(findings, scope, rating.ifInstalled)) {
    raise("outward", phrase`which it may first download`);
  }

  if (discards && isOnDisk(findings, scope, discards, rating.worksIn ?? [])) {
    rated.impact = "destroy";
    rated.isDeliberate = true;
    rated.does = phrase`discards the changes to ${discards.text}`;
  }

  const inline = readInlineCode(codeOf(run, scope), findings.disk);
  if (rating.guessed || script !== undefined) inline.calls.push(...deedsOfCode(codeHandedTo(run, scope)));
  for (const path of inline.settings)
    findings.analysis.settings.add(findings.disk.aside().resolve(path, findings.projects.start).path);
  for (const { impact, does, targets } of inline.calls) raise(impact, phrase`which probably ${does}`, targets?.[0]);
  rated.isDeliberate ||= inline.calls.some(({ impact }) => isGraver(impact, "work"));

  // An unknown program is no graver for being pointed at production, but confining it is then not enough.
  if (findings.wantsFootings && rating.guessed) rated.isDeliberate ||= remotesOf(scope.state, run, rating).length > 0;
  if (rated.impact === "work") {
    for (const target of remotesOf(scope.state, run, rating)) {
      rated.isDeliberate = true;
      raise("outward", phrase`on ${target.name ?? "a host that cannot be told"}`, target);
    }
  }

  if (rated.impact === "work") {
    // A file writer reads what it names, and its writes are effects of their own.
    const named = run.program?.kind === "strict" && run.reading.writes?.length ? [] : (rating.paths ?? run.args);
    const values = [...env.values()].flatMap((value) =>
      value.unknown ? value : value.text.split(":", 16).map(literal),
    );
    const code = [script, ownCode(run)].filter((path) => path !== undefined);
    const words = [
      ...pathsIn(findings, scope, rating.worksIn ?? [], true),
      ...pathsIn(findings, scope, [...named, ...values, ...inline.changed], false),
    ];
    rated.reaches = [...new Set([...code, ...words])];
    if (rating.worksIn?.some((arg) => !isAsGoodAsKnown(arg)))
      raise("outward", phrase`in a directory that cannot be told`, { kind: "other" });
    if (code.some((path) => isOutside(findings, scope, path))) raise("outward", phrase`from outside the project`);
    const outside = words.filter((path) => isOutside(findings, scope, path));
    for (const place of new Set(outside.map((path) => projectOrDirectoryOf(findings, path)))) {
      raise("outward", phrase`in ${place}, outside the project`, { name: place, kind: "other" });
    }
  }

  rated.secrets = secretsShownBy(findings, scope, run, inline.paths);
  if (rated.secrets.length > 0) {
    rated.isDeliberate = true;
    const reads = phrase`reads the secret ${listOf(rated.secrets.map(({ path }) => path))}`;
    if (rated.impact === "look") rated.does = reads;
    else rated.does = phrase`${rated.does}, and ${reads}`;
    rated.impact = graver(rated.impact, "outward");
    for (const name of new Set(rated.secrets.map(({ place }) => place))) rated.targets.push({ name, kind: "other" });
  }
  return rated;
}

function baseRating({ projects }: Findings, scope: Scope, { located, program, args, reading }: Run): Rating {
  const { name, path, installed } = located;
  // A tool that the project has installed, such as one in node_modules, is the project's own code.
  const isInProject = (file: string): boolean =>
    realDirectories(scope.state).some((directory) => {
      const project = projects.around(directory);
      return project !== undefined && isWithin(file, project);
    });
  const isOwn = !program && path !== undefined && (!installed || (reading.rating?.guessed && isInProject(path)));
  if (isOwn) return rateScript(name, args);
  // What has no effect of its own is rated only when it is handed a file or a secret.
  return (
    reading.rating ?? {
      impact: reading.transparent || program?.kind === "filter" ? "look" : "outward",
      does: phrase`runs ${name}`,
    }
  );
}

/** The file of a program that was not installed. A link to a known program counts for where the link is. */
function ownCode({ located, program }: Run): string | undefined {
  if (located.installed) return undefined;
  return program ? located.location : located.path;
}

function codeOf({ reading }: Run, { input }: Scope): Arg[] {
  const fed = reading.interprets === "other" && input && "text" in input ? [input.text] : [];
  return [...(reading.inline ?? []), ...fed];
}

/** Frameworks run the code in their arguments or their input, as in `manage.py shell -c` and `rails runner`. */
function codeHandedTo({ args }: Run, { input }: Scope): string {
  const fed = input && "text" in input ? [input.text] : [];
  return [...args, ...fed].flatMap(({ text }) => (/[\s.(]/.test(text) ? text : [])).join("\n");
}

/** `moves` are the directories that options such as `git -C` name. */
function isOnDisk({ disk }: Findings, { state }: Scope, { text }: Arg, moves: Arg[]): boolean {
  return realDirectories(state).some((start) => {
    const from = moves.reduce((directory, move) => disk.resolve(move.text, directory).path, start);
    return disk.inspect(disk.resolve(text, from, false).path) !== undefined;
  });
}

function isInstalled({ disk, projects }: Findings, { state }: Scope, name: string): boolean {
  return realDirectories(state).every((start) => {
    const project = projects.around(start) ?? start;
    const directories = lineage(start).filter((directory) => isWithin(directory, project));
    const isThere = (path: string): boolean => !!disk.inspect(disk.resolve(path).path)?.executable;
    return (
      !name.includes("/") &&
      directories.some((directory) => INSTALLED_IN.some((bin) => isThere(childOf(directory, `${bin}/${name}`))))
    );
  });
}

/** The real paths that words name beyond the working directory. Unless they `surely` are paths, the disk must bear that out. */
function pathsIn(findings: Findings, { state }: Scope, args: Arg[], surely: boolean): string[] {
  const [disk, projects] = [findings.disk.aside(), findings.projects];
  const paths: string[] = [];
  for (const arg of args) {
    const glob = likelyGlob(arg);
    const text = glob === undefined ? arg.text : splitGlob(glob).fixed;
    if ((arg.unknown && glob === undefined) || !mayBePath(text)) continue;
    const word = expandHome(text.replace(/^-[\w-]*=|^-\w(?=[/.~])/, ""), disk.host.home);
    for (const from of realDirectories(state)) {
      const { path } = disk.resolve(word, from);
      if (isWithin(path, from) || /^\/dev\/(null|std|fd\/|tty$)/.test(path)) continue;
      // `/api/users` is no file, but a file that does not exist yet has its first directory.
      const top = lineage(path).at(-2) ?? "/";
      if (surely || !word.startsWith("/") || isWithin(path, projects.home) || disk.inspect(top)) paths.push(path);
    }
  }
  return paths;
}

function isOutside({ projects }: Findings, { state }: Scope, path: string): boolean {
  if (projects.scratchAround(path) !== undefined) return false;
  return realDirectories(state).some((directory) => {
    const homes = [projects.around(directory) ?? directory, projects.own].filter((project) => project !== undefined);
    return !homes.some((project) => projects.isIn(path, project));
  });
}

/** What a grant names for a path outside the project: the other project, or the directory. */
function projectOrDirectoryOf({ disk, projects }: Findings, path: string): string {
  const directory = disk.inspect(path)?.kind === "directory" ? path : parentOf(path);
  return projects.around(path) ?? (isWithin(projects.home, directory) ? path : directory);
}
