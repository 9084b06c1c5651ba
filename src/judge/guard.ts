import { type Phrase, phrase } from "../model/phrase.js";
import { childOf, type Disk, expandHome, isWithin, mayBePath, nameOf } from "../paths/disk.js";
import { matchGlob } from "../paths/glob.js";
import { type Arg, likelyGlob, type Scan } from "../shell/arg.js";
import type { Analysis, Call, Change } from "../shell/effect.js";

interface Alarm {
  verdict: "ask" | "deny";
  why: Phrase;
}

interface Guarded {
  stateDir: string;
  configFile?: string;
  baseFile?: string;
  keyFile?: string;
}

const OWN_NAME = /^sayso(\.[cm]?js|@.*)?$/i;
const OWN_FILES = ["exec-approvals.json", "config.json", ".env", "hub.json"];
const STATE_FILES = [...OWN_FILES, "ledger.sqlite", "ledger.sqlite-wal", "daemon.lock", "agent.sock", "operator.sock"];
const VALUED_OPTIONS = new Set(["--state-dir", "--config", "--agent"]);
/** The commands that decide, set up, copy the bots' tokens, or put a project's files back. */
const VERBS = "approve deny init install uninstall serve join machines people migrate backup undo".split(" ");
/** The other subcommands of these only show something. */
const SUBCOMMANDS = new Map([
  ["rules", ["add", "remove", "prune", "import", "edit"]],
  ["sessions", ["say", "pause", "continue", "stop"]],
]);
const PAIRS = [...SUBCOMMANDS].map(([verb, seconds]) => String.raw`${verb}\W{1,4}(${seconds.join("|")})`);
const VERB_IN_TEXT = new RegExp(String.raw`\bsayso(?![\w/-])[^\n;|&]{0,200}?\b(${[...VERBS, ...PAIRS].join("|")})\b`);
/** For a command whose program cannot be told. */
const DECIDES_OR_STEERS = /\sapprove\s|\ssessions\s+(say|pause|continue|stop)\b/;
const TOKEN_VARIABLES = ["SAYSO_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"];
/** They choose who judges an agent that the command starts, and where its token is sent. */
const OWN_VARIABLES = ["SAYSO_URL", "SAYSO_CA", "SAYSO_TOKEN", "SAYSO_STATE_DIR"];
/** They choose which `ask` applies to an agent that the command starts, and a file that its hook writes. */
const RUN_VARIABLE = /^(GEMINI_CLI_)?SAYSO_(KIND|JOB|PARK_FILE)$/;

const placesOf = ({ stateDir, baseFile }: Guarded): string => (baseFile ? `${stateDir}, ${baseFile}` : stateDir);

function verbAlarm({ name, path, args }: Call): Alarm | undefined {
  if (!OWN_NAME.test(name) && !OWN_NAME.test(nameOf(path ?? ""))) return undefined;
  const isValue = (index: number): boolean => VALUED_OPTIONS.has(args[index - 1]?.text ?? "");
  const [verb, ...rest] = args.filter(
    (arg, index) => arg.unknown?.many || !(arg.text.startsWith("-") || isValue(index)),
  );
  const seconds = SUBCOMMANDS.get(verb?.text ?? "");
  const second = rest.find((arg) => seconds?.includes(arg.text));
  if (verb && (second || VERBS.includes(verb.text))) {
    return { verdict: "deny", why: phrase`only a person may run ${`sayso ${verb.text} ${second?.text ?? ""}`.trim()}` };
  }
  const unread = verb?.unknown || (seconds && rest.some((arg) => arg.unknown));
  return unread ? { verdict: "ask", why: phrase`it calls ${"sayso"} with words that cannot be read` } : undefined;
}

/** The paths that a word could name: itself, and a value such as `--file=PATH`, `-fPATH`, `@PATH` or `unix:PATH`. */
function pathsIn({ text }: Arg, home: string): string[] {
  if (!mayBePath(text)) return [];
  const values = /^-[A-Za-z]./.test(text) ? [text.slice(2)] : [];
  if (/[=@:]/.test(text)) values.push(...text.split(/[=@:]/, 4));
  return [text, ...values].map((path) => expandHome(path, home));
}

/** Keeps a command away from sayso's own files, whatever the rules say. */
class Guard {
  private readonly given: string[];
  private readonly real: string[];
  /** The links on the way to them: replacing one swaps the files. */
  private readonly links: string[];

  constructor(
    private readonly guarded: Guarded,
    private readonly disk: Disk,
  ) {
    const own = disk.aside();
    this.given = [guarded.stateDir, guarded.configFile, guarded.baseFile].filter((path): path is string => !!path);
    this.real = this.given.map((path) => own.resolve(path).path);
    // The policy may be a link into a repository of dotfiles.
    const targets = OWN_FILES.map((name) => own.resolve(name, this.real[0]).path);
    this.real.push(...targets.filter((path) => !this.holds(path)));
    this.links = [...own.reliedOn];
  }

  private fold(path: string): string {
    return this.disk.host.bsd ? path.toLowerCase() : path;
  }

  holds(path: string): boolean {
    return this.real.some((own) => isWithin(this.fold(path), this.fold(own)));
  }

  private isHardLinked(path: string): boolean {
    const id = this.disk.inspect(path)?.sharedId;
    if (id === undefined) return false;
    const files = [...this.real, ...OWN_FILES.map((name) => childOf(this.real[0] ?? "/", name))];
    return files.some((file) => this.disk.inspect(file)?.sharedId === id);
  }

  changeAlarm({ path, glob, reach, certain }: Change): Alarm | undefined {
    const paths = glob === undefined ? [path] : this.disk.expand(glob, path, this.real);
    const inside = paths.some((one) => this.holds(one) || this.links.includes(one) || this.isHardLinked(one));
    const isAbove = (one: string): boolean =>
      [...this.real, ...this.links].some((own) => isWithin(this.fold(own), this.fold(one)));
    if (!inside && (reach === "path" || !paths.some(isAbove))) return undefined;
    const where = placesOf(this.guarded);
    return certain && (inside || reach === "tree")
      ? { verdict: "deny", why: phrase`it would change sayso's own files (${where})` }
      : { verdict: "ask", why: phrase`it could change sayso's own files (${where})` };
  }

  /** Whether a path that starts nobody knows where could end at sayso's files, or at a directory above them. */
  couldEndAt(glob: string): boolean {
    const last = this.fold(nameOf(glob.replace(/\/+$/, "")));
    const names = [".", "..", ...STATE_FILES, ...this.real.flatMap((path) => this.fold(path).split("/"))];
    return last !== "" && names.some((name) => matchGlob(last, name, false, this.disk.budget));
  }

  isScannedBy({ path, glob, hidden }: Scan): boolean {
    const tops = glob === undefined ? [path] : this.disk.expand(glob, path, this.real);
    const reaches = (top: string, own: string): boolean =>
      isWithin(this.fold(own), this.fold(top)) && (hidden || !own.includes("/.", top.length - 1));
    return tops.some((top) => this.real.some((own) => reaches(top, own)));
  }

  isNamedBy(arg: Arg, directory: string): boolean {
    const glob = likelyGlob(arg);
    if (glob) return this.disk.expand(glob, directory, this.real).some((path) => this.holds(path));
    return pathsIn(arg, this.disk.host.home).some((path) => this.holds(this.disk.resolve(path, directory).path));
  }

  /** Finds the name in any text: inline code, a heredoc, a variable's value. */
  isSpelledIn(text: string): boolean {
    const { home } = this.disk.host;
    const spellings = new Set(["SAYSO_STATE_DIR", ...this.given, ...this.real]);
    for (const path of this.given) {
      if (path.startsWith(`${home}/`)) {
        for (const start of ["~", "HOME", "HOME}"]) spellings.add(start + path.slice(home.length));
      }
      if (nameOf(path).startsWith(".")) spellings.add(nameOf(path));
    }
    const folded = this.fold(text);
    return [...spellings].some((spelling) => hasWholeName(folded, this.fold(spelling)));
  }
}

/** sayso's files that really lie outside its state directory, as they are spelled. */
export function outlyingFiles({ stateDir, configFile, baseFile, keyFile }: Guarded, disk: Disk): string[] {
  const own = disk.aside();
  const inside = own.resolve(stateDir).path;
  const files = new Set([configFile, baseFile, keyFile, ...OWN_FILES.map((name) => childOf(stateDir, name))]);
  return [...files].flatMap((file) => (file && !isWithin(own.resolve(file).path, inside) ? file : []));
}

/** The command twice over, since a quote may end a name or stand in the middle of one. */
function withoutQuotes(command: string): string {
  return `${command.replace(/["'\\]/g, " ")}\n${command.replace(/["'\\]/g, "")}`;
}

function hasWholeName(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    const joinedBefore = name.startsWith(".") && /\w/.test(text[at - 1] ?? "");
    if (!joinedBefore && !/^([\w-]|\.\w)/.test(text.slice(at + name.length, at + name.length + 2))) return true;
  }
  return false;
}

/** The gravest way in which the command touches sayso itself, if it does. */
export function checkGuard(command: string, analysis: Analysis, guarded: Guarded, disk: Disk): Alarm | undefined {
  const guard = new Guard(guarded, disk);
  const alarms = [...analysis.calls.map(verbAlarm), ...analysis.changes.map((change) => guard.changeAlarm(change))];
  const alarm = alarms.find((one) => one?.verdict === "deny") ?? alarms.find(Boolean);
  if (alarm) return alarm;
  if (analysis.strayWrites.some((glob) => guard.couldEndAt(glob))) {
    return { verdict: "ask", why: phrase`it could change sayso's own files (${placesOf(guarded)})` };
  }
  const isOpaque = analysis.effects.some((effect) => effect.kind === "opaque");
  if ((isOpaque && VERB_IN_TEXT.test(command)) || (analysis.blindRun && DECIDES_OR_STEERS.test(command))) {
    return { verdict: "ask", why: phrase`it could run one of sayso's own commands` };
  }
  const text = withoutQuotes(command);
  if (TOKEN_VARIABLES.some((name) => hasWholeName(text, name)))
    return { verdict: "ask", why: phrase`it names this machine's token for its hub` };
  const variable = OWN_VARIABLES.find((name) => analysis.assigned.has(name) || (isOpaque && hasWholeName(text, name)));
  const named =
    guard.isSpelledIn(text) ||
    analysis.mentions.some(({ args, directories }) =>
      directories.some((directory) => guard.holds(directory) || args.some((arg) => guard.isNamedBy(arg, directory))),
    );
  if (named) return { verdict: "ask", why: phrase`it names sayso's own files (${placesOf(guarded)})` };
  if (variable) return { verdict: "ask", why: phrase`it could change ${variable}, which says where agents ask` };
  const ofRun = [...analysis.assigned, ...(isOpaque ? text.split(/\W+/) : [])].find((name) => RUN_VARIABLE.test(name));
  if (ofRun) return { verdict: "ask", why: phrase`it could change ${ofRun}, which sets sayso for an agent's run` };
  const scanned = analysis.scans.some((scan) => guard.isScannedBy(scan));
  return scanned
    ? { verdict: "ask", why: phrase`it reads a directory that holds sayso's own files (${placesOf(guarded)})` }
    : undefined;
}
