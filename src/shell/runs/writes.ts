import { posix } from "node:path";
import { isGenerated } from "../../base/generated.js";
import { phrase } from "../../model/phrase.js";
import { isAgentSetting } from "../../paths/agent-settings.js";
import { childOf, lineage, nameOf } from "../../paths/disk.js";
import { escapeGlob, matchGlob, splitGlob } from "../../paths/glob.js";
import { type Arg, anyValue, isAsGoodAsKnown, knownPart, likelyGlob, likelyValue, literal } from "../arg.js";
import type { Reach } from "../effect.js";
import type { Findings, Run, Scope } from "../findings.js";
import { isIrreplaceable, rateWrite, type Written } from "../rating/rate-write.js";
import type { How, Transfer, Write } from "../rating/reading.js";
import { realDirectories } from "../syntax/state.js";

const NO_FILE = /^\/dev\/(null|stdout|stderr|fd\/[12])$/;
const DEVICE = /^\/dev\/(?!std|fd\/)/;
const FOLLOWS: Record<How, boolean[]> = {
  open: [true],
  within: [true],
  replace: [false, true],
  entry: [false],
  remove: [false],
  make: [false],
  tree: [false],
};

/** Turns what a program writes into effects, in one of the directories in which it may run. */
class Writer {
  /** `removes`: a `tree` is deleted, and not moved or given other modes. */
  constructor(
    private readonly findings: Findings,
    private readonly scope: Scope,
    private readonly from: string,
    private readonly removes: boolean,
  ) {}

  write(how: How, arg: Arg): void {
    const { findings, scope } = this;
    const text = likelyValue(arg);
    // No grant can name a path that `mktemp` has yet to choose.
    if (arg.unknown?.fresh) findings.limitGrant(scope, "command");
    if (!isAsGoodAsKnown(arg) || text === undefined) this.unknown(how, arg);
    else if (how !== "open" || !NO_FILE.test(text)) {
      for (const follow of FOLLOWS[how]) {
        const { path, certain } = findings.disk.resolve(text, this.from, follow);
        const viaNewLink = findings.passesNewLink(text, this.from);
        if (!certain || viaNewLink) findings.opaque(scope, phrase`where ${arg.text} leads cannot be told`);
        if ((!certain && !DEVICE.test(path)) || viaNewLink) addStrayWrite(findings, scope, arg);
        this.known(how, path, arg);
        if (how !== "make") this.noteSetting(path, text);
      }
    }
  }

  private change(how: How, path: string, glob?: string, sure = true): void {
    const reach: Reach = how === "tree" || how === "within" ? how : "path";
    this.findings.analysis.changes.push({ path, glob, reach, certain: sure && this.scope.searched !== "perhaps" });
  }

  /** Settings are often a link into a repository of dotfiles, so the name that leads there counts too. */
  private noteSetting(real: string, spelling: string): void {
    const { findings, scope } = this;
    const spellings = scope.state.directories.map(({ logical }) => posix.resolve(logical, spelling));
    const isSetting = [real, ...spellings].some((path) => isAgentSetting(findings.projects.inMainTree(path)));
    if (isSetting && scope.searched !== "perhaps") findings.analysis.settings.add(real);
  }

  private add(written: Written): void {
    const { findings, scope } = this;
    const { path, spread } = written;
    const onPath = scope.state.environments.some((bin) => findings.searchPath(bin).holds(path, this.from));
    findings.add(scope, { kind: "write", path, onPath, spread, ...rateWrite(written, findings.projects) });
  }

  private known(how: How, path: string, arg: Arg): void {
    const { findings, scope } = this;
    const facts = findings.disk.inspect(path);
    const isDirectory = facts?.kind === "directory" || findings.made.has(path);
    const shown = arg.unknown && arg.text;
    // Rules and keys are looked up for each directory above the path.
    findings.disk.budget.spend(path.length ** 2 / 2048);
    this.change(how, path, undefined, how !== "make" || !facts);
    // The next time, a directory may be there, and only a grant of the exact command would still hold.
    if (how === "tree" && facts?.kind === "file") findings.limitGrant(scope, "command");
    if (how === "make") for (const directory of lineage(path)) findings.made.add(directory);
    if (how === "within") this.add({ path, shown, action: "write", spread: "tree" });
    else if ((how === "remove" && isDirectory) || (how === "tree" && (isDirectory || facts?.kind !== "file"))) {
      if (this.removes) this.add({ path, shown, action: "lose", spread: "tree" });
      else findings.opaque(scope, phrase`it moves or changes ${arg.text} with all that is in it`);
    } else {
      if (facts?.sharedId !== undefined && how !== "remove" && how !== "entry") {
        findings.opaque(scope, phrase`${arg.text} has other hard links, which would change too`);
      }
      const losesData = this.removes && isIrreplaceable(path);
      this.add({ path, shown, losesData, action: how === "make" ? how : this.removes ? "delete" : "write" });
    }
  }

  private unknown(how: How, arg: Arg): void {
    const { findings, scope } = this;
    const likely = likelyValue(arg);
    const glob = likelyGlob(arg);
    const { fixed, rest } = splitGlob(glob ?? "");
    const { path, certain } = findings.disk.resolve(fixed, this.from);
    const losesTree = how === "tree" && this.removes;
    // Wildcards reach no hidden name, so such a glob stays among the plain files below its start.
    const isPlain =
      certain && !/(^|\/)\.|\*\*/.test(rest) && findings.linked.size === 0 && (how !== "tree" || losesTree);
    const isFollowed = isPlain && (arg.unknown?.glob !== undefined || !!arg.unknown?.fresh);
    if (isFollowed)
      this.add({
        path,
        shown: arg.text,
        action: losesTree ? "lose" : this.removes ? "delete" : "write",
        spread: "glob",
        losesData: this.removes && this.takesData(path, rest),
      });
    else
      findings.opaque(
        scope,
        phrase`${arg.text} could be any path to ${[{ text: this.removes ? "delete" : "write" }]}`,
        losesTree ? "destroy" : "outward",
      );
    if (!arg.unknown?.glob && !isFollowed) findings.blind(scope, "blindWrite");
    if (likely !== undefined) this.write(how, literal(likely));
    else if (glob !== undefined) {
      this.change(how, path, rest, arg.unknown?.glob !== undefined);
      if (fixed !== "") this.change("open", path);
      this.noteSetting(childOf(path, rest), glob);
      this.throughLinks(how, path, rest);
      if (findings.linked.size > 0 || /(^|\/)\.\.(\/|$)/.test(rest)) addStrayWrite(findings, scope, arg);
    }
  }

  /** Whether a glob takes all the files of a directory that no build makes, or a database or a key among them. */
  private takesData(start: string, glob: string): boolean {
    const { disk } = this.findings;
    const last = nameOf(glob);
    if (isGenerated(`/${glob}`, "")) return false;
    if (/^[*?.]+$/.test(last) || isIrreplaceable(last.replace(/\*{1,2}$/, "").replaceAll("*", "x"))) return true;
    // With a fixed ending, the glob's own name has told all.
    if (/\.\w+$/.test(last) && !last.endsWith(".json")) return false;
    const files = last === glob ? disk.names(start)?.files : [];
    return files?.some((name) => isIrreplaceable(name) && matchGlob(last, name, false, disk.budget)) ?? true;
  }

  /** A name that fits a glob may be a link to somewhere else. */
  private throughLinks(how: How, start: string, glob: string): void {
    const { disk } = this.findings;
    const segments = glob.split("/");
    for (let length = 1; length <= segments.length; length++) {
      const rest = segments.slice(length).join("/");
      // Removing a link leaves what it points to.
      if (length === segments.length && this.removes) break;
      for (const path of disk.expand(segments.slice(0, length).join("/"), start, [])) {
        this.change(how, path, rest || undefined, false);
        if (!path.startsWith(`${start}/`) || path.includes("/.", start.length)) {
          this.findings.opaque(
            this.scope,
            phrase`${glob} fits a link that leads to ${path}`,
            how === "tree" ? "destroy" : "outward",
          );
        }
      }
    }
  }

  transfer({ how, sources, path, into, whole }: Transfer): void {
    const { disk, made, mayHaveMadeFiles } = this.findings;
    const target = likelyValue(path);
    const real = disk.resolve(target ?? "", this.from).path;
    const kind = disk.inspect(real)?.kind;
    const surely = into ?? (kind === "directory" || sources.length > 1 || !!target?.endsWith("/"));
    const perhaps = into === undefined && (made.has(real) || ((mayHaveMadeFiles || !!path.unknown) && !kind));
    if (path.unknown?.fresh) this.findings.limitGrant(this.scope, "command");
    if (!isAsGoodAsKnown(path)) {
      this.findings.opaque(this.scope, phrase`${path.text} could be any path to write`);
      this.unknown(target === undefined ? "within" : "open", path);
    }
    for (const source of sources) {
      const isTree = whole && this.mayBeTree(source);
      if (how === "move") this.write(isTree ? "tree" : "replace", source);
      if (target === undefined) continue;
      const name = nameOf((likelyValue(source) ?? "*").replace(/(?<=[^/])\/{1,8}$/, ""));
      const arrival: How = isTree ? "within" : how === "move" ? "entry" : "replace";
      if (!surely) this.write(arrival, literal(target));
      if (!surely && !perhaps) continue;
      const glob = source.unknown?.glob;
      if (isAsGoodAsKnown(source)) this.write(arrival, literal(childOf(target, name)));
      else if (glob !== undefined) {
        const fitting = childOf(escapeGlob(real), nameOf(glob));
        this.unknown(arrival, anyValue(childOf(target, nameOf(source.text)), { many: true, glob: fitting }));
      } else {
        this.findings.opaque(this.scope, phrase`${source.text} could be any name to write`);
        this.change("within", real);
      }
    }
  }

  private mayBeTree(source: Arg): boolean {
    const { disk, made, mayHaveMadeFiles } = this.findings;
    if (source.unknown) return true;
    const { path, certain } = disk.resolve(source.text, this.from, false);
    const facts = disk.inspect(path);
    return !certain || made.has(path) || (facts ? facts.kind !== "file" : mayHaveMadeFiles);
  }
}

function addStrayWrite(findings: Findings, scope: Scope, { text, unknown }: Arg): void {
  if (scope.searched === "perhaps") return;
  findings.analysis.strayWrites.push(unknown ? (unknown.glob ?? unknown.guess ?? "") : escapeGlob(text));
  findings.analysis.blindWrite = true;
}

export function addWrite(findings: Findings, scope: Scope, write: Write, removes = false): void {
  const sources = "sources" in write ? write.sources : [];
  const paths = write.how === "move" ? [write.path, ...sources] : [write.path];
  const isUnplaced = (arg: Arg): boolean =>
    knownPart(arg).startsWith("/") ? findings.misled && !NO_FILE.test(arg.text) : scope.state.lost;
  const unplaced = paths.filter(isUnplaced);
  // A copy into a directory keeps the name of its source.
  for (const path of unplaced.length > 0 ? [...unplaced, ...sources] : []) addStrayWrite(findings, scope, path);
  if (unplaced[0])
    findings.opaque(
      scope,
      phrase`where ${unplaced[0].text} is cannot be told`,
      removes && write.how === "tree" ? "destroy" : "outward",
    );
  for (const from of realDirectories(scope.state)) {
    findings.disk.budget.spend(2);
    const writer = new Writer(findings, scope, from, removes);
    if ("sources" in write) writer.transfer(write);
    else writer.write(write.how, write.path);
  }
}

/** Adds all that a run writes, and notes where it may leave links. */
export function addWrites(findings: Findings, scope: Scope, { reading }: Run): void {
  const { changes } = findings.analysis;
  const before = changes.length;
  for (const write of reading.writes ?? []) addWrite(findings, scope, write, reading.deletes);
  for (const change of reading.links ? changes.slice(before) : []) {
    if (change.reach !== "path" || reading.opaque) findings.linked.add(change.path);
  }
}
