import { phrase } from "../model/phrase.js";
import { childOf, lineage, nameOf } from "./disk.js";
import type { Arg, Reach } from "./effect.js";
import { type Findings, isLost, realDirectories, type Scope } from "./findings.js";
import { escapeGlob, splitGlob } from "./glob.js";
import { type How, literal, type Transfer, type Write } from "./programs/program.js";
import { likelyValue } from "./word.js";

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
  constructor(
    private readonly findings: Findings,
    private readonly scope: Scope,
    private readonly from: string,
  ) {}

  write(how: How, arg: Arg): void {
    const { findings, scope } = this;
    if (arg.unknown) this.unknown(how, arg);
    else if (how !== "open" || !NO_FILE.test(arg.text)) {
      for (const follow of FOLLOWS[how]) {
        const { path, certain } = findings.disk.resolve(arg.text, this.from, follow);
        if (!certain) findings.opaque(scope, phrase`where ${arg.text} leads cannot be told`);
        const astray = (!certain && !DEVICE.test(path)) || findings.passesNewLink(arg.text, this.from);
        if (astray) addStrayWrite(findings, scope, arg);
        this.known(how, path, arg.text);
      }
    }
  }

  private change(how: How, path: string, glob?: string, sure = true): void {
    const reach: Reach = how === "tree" || how === "within" ? how : "path";
    this.findings.analysis.changes.push({ path, glob, reach, certain: sure && this.scope.searched !== "perhaps" });
  }

  private known(how: How, path: string, written: string): void {
    const { findings, scope } = this;
    const facts = findings.disk.inspect(path);
    const isDirectory = facts?.kind === "directory" || findings.made.has(path);
    // Rules and keys are looked up for each directory above the path.
    findings.disk.budget.spend(path.length ** 2 / 2048);
    this.change(how, path, undefined, how !== "make" || !facts);
    if (how === "within") return;
    // The next time, a directory may be there, and only a grant of the exact command would still hold.
    if (how === "tree") findings.limitGrant(scope, "command");
    if (how === "make") for (const directory of lineage(path)) findings.made.add(directory);
    if ((how === "remove" && isDirectory) || (how === "tree" && (isDirectory || facts?.kind !== "file"))) {
      findings.opaque(scope, phrase`it removes or changes ${written} with all that is in it`);
      return;
    }
    if (facts?.sharedId !== undefined && how !== "remove" && how !== "entry") {
      findings.opaque(scope, phrase`${written} has other hard links, which would change too`);
    }
    findings.add(scope, { kind: "write", path, onPath: findings.searchPath.holds(path, this.from) });
  }

  private unknown(how: How, arg: Arg): void {
    const { findings, scope } = this;
    findings.opaque(scope, phrase`${arg.text} could be any path to write`);
    const likely = likelyValue(arg);
    const glob = arg.unknown?.glob ?? arg.unknown?.guess;
    if (!arg.unknown?.glob) findings.blind(scope, "blindWrite");
    if (likely !== undefined) this.write(how, literal(likely));
    else if (glob !== undefined) {
      const { fixed, rest } = splitGlob(glob);
      const { path } = findings.disk.resolve(fixed, this.from);
      this.change(how, path, rest, arg.unknown?.glob !== undefined);
      if (fixed !== "") this.change("open", path);
      // A name that fits the glob may be a link to somewhere else.
      const reached = findings.disk.expand(rest, path, []);
      for (const target of reached) this.change(how, target, undefined, false);
      for (let end = rest.indexOf("/"); end > 0; end = rest.indexOf("/", end + 1)) {
        for (const way of findings.disk.expand(rest.slice(0, end), path, []))
          this.change(how, way, rest.slice(end + 1), false);
      }
      if (findings.linked.size > 0 || /(^|\/)\.\.(\/|$)/.test(rest)) addStrayWrite(findings, scope, arg);
    }
  }

  transfer({ how, sources, path, into, whole }: Transfer): void {
    const { disk, made, busy } = this.findings;
    const target = likelyValue(path);
    const real = disk.resolve(target ?? "", this.from).path;
    const kind = disk.inspect(real)?.kind;
    const surely = into ?? (kind === "directory" || sources.length > 1 || !!target?.endsWith("/"));
    const perhaps = into === undefined && (made.has(real) || (busy && !kind));
    if (path.unknown) this.unknown(target === undefined ? "within" : "open", path);
    for (const source of sources) {
      const isTree = whole && this.mayBeTree(source);
      if (isTree) this.findings.opaque(this.scope, phrase`${source.text} may be a directory or a link`);
      if (how === "move") this.write(isTree ? "tree" : "replace", source);
      if (target === undefined) continue;
      const name = nameOf((likelyValue(source) ?? "*").replace(/(?<=[^/])\/{1,8}$/, ""));
      const arrival: How = isTree ? "within" : how === "move" ? "entry" : "replace";
      if (!surely) this.write(arrival, literal(target));
      if (!surely && !perhaps) continue;
      const glob = source.unknown?.glob;
      if (!source.unknown) this.write(arrival, literal(childOf(target, name)));
      else {
        this.findings.opaque(this.scope, phrase`${source.text} could be any name to write`);
        this.change(glob ? arrival : "within", real, glob && nameOf(glob));
      }
    }
  }

  private mayBeTree(source: Arg): boolean {
    const { disk, made, busy } = this.findings;
    if (source.unknown) return true;
    const { path, certain } = disk.resolve(source.text, this.from, false);
    const facts = disk.inspect(path);
    return !certain || made.has(path) || (facts ? facts.kind !== "file" : busy);
  }
}

function addStrayWrite(findings: Findings, scope: Scope, path: Arg): void {
  if (scope.searched === "perhaps") return;
  findings.analysis.strayWrites.push(
    path.unknown ? (path.unknown.glob ?? path.unknown.guess ?? "") : escapeGlob(path.text),
  );
  findings.analysis.blindWrite = true;
}

export function addWrite(findings: Findings, scope: Scope, write: Write): void {
  const sources = "sources" in write ? write.sources : [];
  const paths = [write.path, ...sources.filter(() => write.how === "move")];
  const adrift = paths.filter((path) =>
    path.text.startsWith("/") ? findings.misled && !NO_FILE.test(path.text) : isLost(scope),
  );
  // A copy into a directory keeps the name of its source.
  for (const path of adrift.length > 0 ? [...adrift, ...sources] : []) addStrayWrite(findings, scope, path);
  for (const from of realDirectories(scope)) {
    findings.disk.budget.spend(2);
    const writer = new Writer(findings, scope, from);
    if ("sources" in write) writer.transfer(write);
    else writer.write(write.how, write.path);
  }
}
