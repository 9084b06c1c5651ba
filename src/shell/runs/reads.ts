// Which files a run reads.
import { childOf, isWithin, mayBePath, nameOf, parentOf } from "../../paths/disk.js";
import { splitGlob } from "../../paths/glob.js";
import { type Arg, HERE, isAsGoodAsKnown, likelyGlob, likelyValue, type Scan } from "../arg.js";
import type { Read } from "../effect.js";
import type { Findings, Run, Scope } from "../findings.js";
import type { Scanning } from "../rating/reading.js";
import { realDirectories } from "../syntax/state.js";
import { isShared } from "./shared-places.js";

const LIKE_A_FILE = /\/|^\.|\w\.\w/;

/** The words of a run that may name files which it reads. What is only written is rated as a write. */
export function namedFiles({ args, reading }: Run): Arg[] {
  if (reading.transparent || reading.inner || reading.code?.length) return [];
  const written = new Set(reading.writes?.map(({ path }) => path));
  return (reading.rating?.paths ?? args).filter((arg) => !written.has(arg));
}

/** The directories that a run goes through. At the end of a pipe, a search that names none reads the pipe. */
export function scansOf({ disk }: Findings, scope: Scope, scanning: Scanning | undefined): Scan[] {
  if (!scanning) return [];
  const { paths, hidden, only, except, depth, heedsGitignore, startsIn = [] } = scanning;
  const readsInput = scanning.prefersInput && (scope.piped !== undefined || scope.input !== undefined);
  return paths.flatMap((arg) => {
    const glob = likelyGlob(arg);
    const { fixed, rest } = glob === undefined ? { fixed: arg.text, rest: "" } : splitGlob(glob);
    return (arg === HERE && readsInput ? [] : realDirectories(scope.state)).map((start) => {
      const from = startsIn.reduce((directory, move) => disk.resolve(likelyValue(move) ?? ".", directory).path, start);
      const { path } = disk.resolve(fixed, from);
      return { path, glob: rest || undefined, hidden, only, except, depth, heedsGitignore };
    });
  });
}

/** Whether it is a word that starts nobody knows where, such as `$FILE` or `$(cat list)/a`. */
export function isUnplaced(arg: Arg): boolean {
  const { unknown } = arg;
  if (!unknown || unknown.glob !== undefined || unknown.fresh || unknown.number) return false;
  return !!unknown.found || /^(\*|$)/.test(unknown.guess ?? "");
}

/** Turns the words of one run into the files that it reads. */
class Reader {
  readonly reads: Read[] = [];

  /** `isReader`: the program takes files, so that its words are surely their names. */
  constructor(
    private readonly findings: Findings,
    private readonly scope: Scope,
    private readonly isReader: boolean,
  ) {}

  word(arg: Arg): void {
    const { isReader, scope } = this;
    const { unknown, text } = arg;
    if (unknown?.number || unknown?.prefix.startsWith("/dev/fd/")) return;
    if (isUnplaced(arg)) {
      if (isReader) this.handed(arg);
      return;
    }
    const glob = likelyGlob(arg);
    if (glob === undefined && (unknown || !mayBePath(text))) return;
    const { fixed, rest } = glob === undefined ? { fixed: text, rest: "" } : splitGlob(glob);
    if (isReader && scope.state.lost && !fixed.startsWith("/")) this.reads.push({ written: text, certain: false });
    // To a program that is no reader, a path may also follow an option's name or a revision, as in `HEAD:a.txt`.
    const words = new Set([fixed, isReader ? fixed : fixed.replace(/^.*[=@:]/, "")]);
    for (const from of realDirectories(scope.state)) {
      if (rest === "") for (const word of words) this.file(word, from);
      else this.glob({ path: this.disk.resolve(fixed, from).path, glob: rest, certain: isReader && !!unknown?.glob });
    }
  }

  /** A name that another part of the command has printed is where that part found it, unless `..` follows. */
  private handed({ text, unknown }: Arg): void {
    const among = unknown?.guess?.includes("/..") ? undefined : unknown?.among;
    if (among) for (const scan of among) this.scan(scan, false);
    else this.reads.push({ written: text, certain: false });
  }

  scan({ path, glob }: Scan, certain: boolean): void {
    const kind = this.disk.inspect(path)?.kind;
    const directory = kind === "directory" || (!kind && !/\.\w+$/.test(path));
    if (glob === undefined) this.reads.push({ path, directory, certain });
    else this.glob({ path, glob, directory: true, certain });
  }

  private get disk(): Findings["disk"] {
    return this.findings.disk.aside();
  }

  private file(word: string, from: string): void {
    const { path } = this.disk.resolve(word, from);
    const kind = this.disk.inspect(path)?.kind;
    // The `5` of `-n 5` is no file, and neither is the `/repos/a` that is sent to an API.
    const mayComeToBe = this.isReader || !word.startsWith("/") || isWithin(path, this.findings.projects.home);
    if (kind ? kind === "directory" : !(LIKE_A_FILE.test(word) && mayComeToBe)) return;
    this.reads.push({ path, certain: this.isReader });
  }

  private glob(read: Read & { path: string; glob: string }): void {
    const { path: start, glob, directory } = read;
    this.reads.push(read);
    if (!this.isReader) return;
    // A name that fits may be a link to somewhere else, and `..` leads back out.
    const above = glob.includes("/") ? this.disk.expand(parentOf(glob), start, []) : [];
    const away = (path: string): boolean => !isWithin(path, start);
    for (const path of above.filter(away)) this.reads.push({ path, glob: nameOf(glob), directory, certain: false });
    for (const path of this.disk.expand(glob, start, []).filter(away)) {
      const isDirectory = this.disk.inspect(path)?.kind === "directory";
      if (directory || !isDirectory) this.reads.push({ path, directory: isDirectory, certain: false });
    }
  }
}

/** The files whose content a run reads, or may read. */
export function readsOf(findings: Findings, scope: Scope, run: Run): Read[] {
  const { files, scans, script } = run.reading;
  if (files === "lists" || scans?.namesOnly) return [];
  const reader = new Reader(findings, scope, files !== undefined);
  if (script) reader.word(script);
  const scanned = new Set(scans?.paths);
  for (const arg of namedFiles(run)) if (!scanned.has(arg) || isUnplaced(arg)) reader.word(arg);
  const placed = scans && {
    ...scans,
    paths: scans.paths.filter((arg) => !isUnplaced(arg) && !arg.text.startsWith("-")),
  };
  for (const scan of scansOf(findings, scope, placed)) reader.scan(scan, true);
  const isLost = scope.state.lost && placed?.paths.some(({ text }) => !text.startsWith("/"));
  if (isLost && !(scans?.prefersInput && scope.piped)) reader.reads.push({ written: ".", certain: false });
  return reader.reads;
}

/** The file that the shell opens as a run's standard input. */
export function inputOf(findings: Findings, scope: Scope): Read[] {
  const reader = new Reader(findings, scope, true);
  if (scope.input && "file" in scope.input) reader.word(scope.input.file);
  return reader.reads;
}

/** The repositories whose history a run shows. */
function historyOf(findings: Findings, scope: Scope, { reading: { history } }: Run): Read[] {
  if (!history) return [];
  const moves = history.startsIn ?? [];
  const unread = moves.find((arg) => !isAsGoodAsKnown(arg));
  if (unread?.unknown?.among)
    return unread.unknown.among.map(({ path }) => ({ path, directory: true, certain: false }));
  if (unread || (scope.state.lost && !moves.some(({ text }) => text.startsWith("/")))) {
    return [{ written: unread?.text ?? ".", certain: false }];
  }
  return scansOf(findings, scope, history).map(({ path }) => ({
    path: findings.projects.around(path) ?? path,
    directory: true,
    certain: true,
  }));
}

/** Of what a run reads, the content that it shows and that looking does not cover. A credential makes the run itself graver. */
export function shownElsewhere(findings: Findings, scope: Scope, run: Run, reads: Read[]): Read[] {
  if (run.reading.files === "measures") return [];
  const isCredential = ({ path, glob = "" }: Read): boolean =>
    path !== undefined && findings.credentials.at(glob ? childOf(path, glob) : path) !== undefined;
  return [...reads, ...historyOf(findings, scope, run)].filter(
    (read) => !isOpenToLooking(read, findings) && !isCredential(read),
  );
}

/** Whether looking covers it: it is in the request's project or its worktrees, in scratch, or in a shared place. */
function isOpenToLooking({ path, glob }: Read, { projects }: Findings): boolean {
  if (path === undefined) return false;
  const { own } = projects;
  const place = glob === undefined ? path : childOf(path, glob);
  if (own !== undefined && projects.isIn(path, own)) return true;
  return projects.scratchAround(place) !== undefined || isShared(place, projects);
}
