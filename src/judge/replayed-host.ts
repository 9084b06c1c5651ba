import { SaysoError } from "../base/error.js";
import type { FileFacts, Host, Listing } from "../base/host.js";
import { maskText } from "../base/secrets.js";
import { type Fact, type FactQuestion, type Facts, MAX_FACTS, questionKey } from "../protocol/facts.js";

/**
 * The guess that leads to the most questions. A walk goes on through a directory, and a search of PATH goes past one,
 * while the search for a project would end at its `.git`.
 */
const guessAt = (path: string): FileFacts | undefined =>
  path.endsWith("/.git") ? undefined : { kind: "directory", executable: false };

export interface Replay {
  host: Host;
  /** The questions that the facts did not answer. Unless it is empty, whatever was worked out is worthless. */
  wanted(): FactQuestion[];
}

/**
 * Another machine's disk, as far as that machine has told of it. Where a fact is missing it goes on with a guess, only
 * so that one round finds many missing facts.
 */
export function replay({ home, bsd, scratch, disk }: Facts): Replay {
  const known = new Map(disk.map((fact) => [questionKey(fact), fact]));
  const missing = new Map<string, FactQuestion>();
  const answer = <T extends Fact["value"]>(question: FactQuestion, guess: T): T => {
    const key = questionKey(question);
    const fact = known.get(key);
    if (fact?.error !== undefined) throw new SaysoError("disk_unreadable", maskText(fact.error));
    // The API has checked that each value is of the type that its question has.
    if (fact) return fact.value as T;
    if (missing.size < MAX_FACTS) missing.set(key, question);
    return guess;
  };
  const host: Host = {
    home,
    bsd,
    scratch,
    hasGuessed: () => missing.size > 0,
    inspect: (path) => answer<FileFacts | undefined>({ ask: "inspect", path }, guessAt(path)),
    list: (path, limit) => answer<Listing>({ ask: "list", path, limit }, { branches: [], entries: 0 }),
    gitLink: (path) => answer<string | undefined>({ ask: "gitLink", path }, undefined),
    digest: (path, limit) => answer<string>({ ask: "digest", path, limit }, ""),
  };
  return { host, wanted: () => [...missing.values()] };
}
