import { codeOf } from "../base/error.js";
import type { FileFacts, Host } from "../base/host.js";
import { Budget } from "../paths/budget.js";
import { Disk } from "../paths/disk.js";

const UNREADABLE = "unreadable";

/** All that resolving a path learns at one step of it. */
function stateOf(facts: FileFacts | undefined): string {
  if (facts?.target !== undefined) return `link to ${facts.target}`;
  return facts && facts.kind !== "barred" ? "present" : "absent";
}

function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "disk_unreadable") return undefined;
    throw error;
  }
}

/** Resolves the paths in rules, and tells when the disk has changed under them. */
export class RulePaths {
  readonly home: string;
  private readonly disk: Disk;
  private readonly states = new Map<string, string>();
  /** The paths that are looked at again for every verdict. */
  private readonly watched: string[] = [];

  /**
   * A link that appears on the way of a deny or ask rule would disarm it, so there `all` steps are watched. For an allow
   * rule that would only make it miss, and it is enough to watch the `links`.
   */
  constructor(
    private readonly host: Host,
    private readonly watch: "all" | "links",
  ) {
    this.home = host.home;
    this.disk = new Disk({ ...host, inspect: (path) => this.inspect(path) }, new Budget(Number.POSITIVE_INFINITY));
  }

  /** The real path, or undefined if the disk cannot be read on the way. */
  resolve(path: string): string | undefined {
    return unlessUnreadable(() => this.disk.resolve(path).path);
  }

  /** `disk` is that of a command which has been analysed, and so knows of any new link that the command goes through. */
  hasChanged(disk: Disk): boolean {
    if (disk.host.home !== this.home) return true;
    const differs = (path: string): boolean => {
      const before = this.states.get(path);
      return (
        before !== undefined && before !== (unlessUnreadable(() => stateOf(disk.host.inspect(path))) ?? UNREADABLE)
      );
    };
    // Every path is looked at, so that another machine is asked about them all at once.
    return this.watched.filter(differs).length > 0 || disk.links.some(differs);
  }

  private inspect(path: string): FileFacts | undefined {
    const isNew = !this.states.has(path);
    let state = UNREADABLE;
    try {
      const facts = this.host.inspect(path);
      state = stateOf(facts);
      return facts;
    } finally {
      this.states.set(path, state);
      if (isNew && (this.watch === "all" || (state !== "present" && state !== "absent"))) this.watched.push(path);
    }
  }
}
