// The requester's half of judging on a hub: it reads what the hub asks about, and judges nothing.
import { basename, dirname, join } from "node:path";
import { hasCode, SaysoError } from "../base/error.js";
import type { FileFacts, Host } from "../base/host.js";
import { type Fact, type FactQuestion, MAX_FACTS, questionKey } from "../protocol/facts.js";

const MAX_LINKS = 40;
const MAX_GUESSED_WORDS = 40;
/** The largest `limit` that the analyser has, whatever a hub asks for. */
const MAX_LIMIT = 256 * 1024;
/** The only files whose first line may leave the machine. It names a git directory or a branch. */
const GIT_FILES = [".git", "gitdir", "HEAD"];

/** The facts of one post. Each is read once, so a later post needs a new sheet. */
export class FactSheet {
  private readonly known = new Map<string, Fact>();

  constructor(private readonly host: Host) {}

  get facts(): Fact[] {
    return [...this.known.values()];
  }

  answer(questions: readonly FactQuestion[]): void {
    for (const question of questions) {
      // The hub would ask about each step of the way next, a round for each link.
      if (question.ask === "inspect") this.follow(question.path);
      this.read(question);
    }
  }

  /** Reads what a hub is likely to ask about. A wrong guess costs a round, and changes no verdict. */
  anticipate({ cwd, path = "", command = "" }: { cwd: string; path?: string; command?: string }): void {
    const firstWords = (pattern: RegExp): string[] =>
      [...new Set(command.slice(0, 4096).match(pattern))].slice(0, MAX_GUESSED_WORDS);
    this.follow(cwd);
    for (const name of firstWords(/(?<=(^|[;&|(\n]) {0,4})[\w.+-]+/g)) {
      for (const directory of path.split(":").filter((entry) => entry.startsWith("/"))) {
        if (this.follow(`${directory}/${name}`)?.executable) break;
      }
    }
    for (const word of firstWords(/[\w.~/@+-]+/g)) {
      this.follow(
        word.startsWith("/") ? word : word.startsWith("~/") ? this.host.home + word.slice(1) : `${cwd}/${word}`,
      );
    }
  }

  /** Whether every script whose digest was sent still has it. */
  scriptsAreUnchanged(): boolean {
    const digests = this.facts.filter(({ ask }) => ask === "digest");
    return digests.every((fact) => new FactSheet(this.host).read(fact).value === fact.value);
  }

  /** Inspects every step on the way to a path, and gives what is at its end. */
  private follow(path: string): FileFacts | undefined {
    const steps = path.split("/").reverse();
    let directory = "/";
    let found: FileFacts | undefined;
    for (let links = 0, name = steps.pop(); name !== undefined; name = steps.pop()) {
      if (name === "..") directory = dirname(directory);
      if (name === "" || name === "." || name === "..") continue;
      found = this.read({ ask: "inspect", path: join(directory, name) }).value as FileFacts | undefined;
      if (!found || links > MAX_LINKS) return undefined;
      if (found.target === undefined) directory = join(directory, name);
      else {
        links++;
        if (found.target.startsWith("/")) directory = "/";
        steps.push(...found.target.split("/").reverse());
      }
    }
    return found;
  }

  private read({ ask, path, limit }: FactQuestion): Fact {
    const key = questionKey({ ask, path, limit });
    const known = this.known.get(key);
    if (known) return known;
    if (this.known.size >= MAX_FACTS) {
      throw new SaysoError(
        "too_large",
        `judging it takes over the limit of ${MAX_FACTS} facts about this machine's disk`,
      );
    }
    const fact: Fact = { ask, path, limit };
    try {
      fact.value = this.look(fact);
    } catch (error) {
      if (!hasCode(error, "disk_unreadable")) throw error;
      fact.error = error.message;
    }
    this.known.set(key, fact);
    return fact;
  }

  private look({ ask, path, limit = 0 }: FactQuestion): Fact["value"] {
    if (ask === "inspect") return this.host.inspect(path);
    if (ask === "list" && limit <= MAX_LIMIT) return this.host.list(path, limit);
    if (ask === "digest" && limit <= MAX_LIMIT) return this.host.digest(path, limit);
    if (ask === "gitLink" && GIT_FILES.includes(basename(path))) return this.host.gitLink(path);
    throw new SaysoError("bad_answer", "the hub asked for something that this sayso does not send", "upgrade it here");
  }
}
