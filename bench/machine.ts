import { posix } from "node:path";
import type { FileFacts, Host } from "../src/base/host.js";
import type { Context, Judgement } from "../src/judge/judgement.js";
import type { Subject } from "../src/model/assessment.js";
import { expandHome, isWithin, lineage, parentOf } from "../src/paths/disk.js";
import type { Row } from "./log.js";

export const HOME = "/home/user";
const PROJECT = `${HOME}/work/project`;
const BIN = "/usr/bin";
const DIRECTORY: FileFacts = { kind: "directory", executable: false };

/**
 * The disk that a log is replayed on, kept in memory. It has a home, a project that is a git work tree on main, each row's
 * directory, and every program that a command names. A log does not say what else was there.
 */
export class Machine {
  private readonly files = new Map<string, FileFacts>();
  /** What git's own files point to. */
  private readonly links = new Map<string, string>();
  private branch = "main";

  constructor(rows: Row[]) {
    for (const path of [`${PROJECT}/.git`, "/tmp", "/private/tmp", "/etc", "/opt", "/var", BIN])
      this.put(path, DIRECTORY);
    for (const { cwd } of rows) this.put(fill(cwd ?? PROJECT), DIRECTORY);
    this.put(`${PROJECT}/.git/HEAD`, { kind: "file", executable: false });
    this.install("cat");
  }

  /** Checks out the last branch that a row's command switches to in the project, and makes the worktrees that it adds. */
  follow({ command, cwd = PROJECT }: Row) {
    for (const [, words = ""] of fill(command).matchAll(/\bgit worktree add ([^;&|\n]+)/g)) {
      const [place] = words
        .replace(/-[bB] \S+/, "")
        .split(/\s+/)
        .filter((word) => /^[\w./~][\w./@-]*$/.test(word));
      if (place && this.isOfProject(fill(cwd))) this.addWorktree(posix.resolve(fill(cwd), expandHome(place, HOME)));
    }
    const switches = command.matchAll(/\bgit (?:checkout|switch) (?:-[bBcC] )?(\w[\w/-]*)(?![\w/.-]| -- )/g);
    if (isWithin(fill(cwd), PROJECT)) this.branch = [...switches].at(-1)?.[1] ?? this.branch;
  }

  /** Judges a row, again after installing whatever it did not find. */
  withPrograms(
    row: Row,
    confining: Subject["confining"],
    judge: (subject: Subject, context: Context) => Judgement,
  ): Judgement {
    const { command, cwd = PROJECT, session, os } = row;
    const subject: Subject = {
      command: fill(command),
      cwd: fill(cwd),
      path: BIN,
      agent: "main",
      session,
      kind: "interactive",
      confining,
    };
    const context = { host: this.host(os === "mac"), stateDir: `${HOME}/.sayso`, now: Date.now() };
    for (;;) {
      const judgement = judge(subject, context);
      const lost = judgement.evidence.effects.flatMap(({ effect }) =>
        effect.kind === "run" && !effect.onPath && !effect.path && /^\w[\w.+-]{0,60}$/.test(effect.name)
          ? effect.name
          : [],
      );
      const missing = lost.filter((name) => !this.files.has(`${BIN}/${name}`));
      // What a launcher runs counts as a program that the command names, unless it asks for a version or says --yes.
      const launched = [...command.matchAll(/\b(?:npx|bunx|pnpm exec|npm exec) ([a-z][\w-]*)(?=\s|$)/g)];
      const tools = launched
        .map(([, name]) => `${PROJECT}/node_modules/.bin/${name}`)
        .filter((path) => !this.files.has(path));
      if (missing.length + tools.length === 0) return judgement;
      for (const name of missing) this.install(name);
      for (const path of tools) this.put(path, { kind: "file", executable: true });
    }
  }

  private isOfProject(directory: string) {
    return isWithin(directory, PROJECT) || lineage(directory).some((one) => this.links.has(`${one}/.git`));
  }

  private addWorktree(tree: string) {
    const entry = `${PROJECT}/.git/worktrees/${this.links.size}`;
    this.links.set(`${tree}/.git`, entry).set(`${entry}/gitdir`, `${tree}/.git`);
    for (const path of [`${tree}/.git`, `${entry}/gitdir`, `${entry}/HEAD`])
      this.put(path, { kind: "file", executable: false });
  }

  private install(name: string) {
    this.put(`${BIN}/${name}`, { kind: "file", executable: true });
  }

  private put(path: string, facts: FileFacts) {
    for (const directory of lineage(parentOf(path))) this.files.set(directory, DIRECTORY);
    this.files.set(path, facts);
  }

  private host(bsd: boolean): Host {
    return {
      home: HOME,
      bsd,
      scratch: ["/tmp", "/private/tmp"],
      inspect: (path) => this.files.get(path),
      list: () => ({ branches: [], entries: 0 }),
      gitLink: (path) => this.links.get(path) ?? `ref: refs/heads/${this.branch}`,
      digest: () => "",
    };
  }
}

function fill(text: string) {
  return text.replaceAll("$PROJECT", PROJECT);
}
