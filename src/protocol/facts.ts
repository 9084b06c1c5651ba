// What a hub needs to know about a requester's disk, as it crosses the network.
import { SaysoError } from "../base/error.js";
import type { FileFacts, Listing } from "../base/host.js";

/** One call of a `Host`. Only `list` and `digest` have a `limit`. */
export interface FactQuestion {
  ask: "inspect" | "list" | "gitLink" | "digest";
  path: string;
  limit?: number;
}

/** A question with its answer. With neither `value` nor `error`, nothing is there. */
export interface Fact extends FactQuestion {
  value?: FileFacts | Listing | string;
  /** Why the disk could not be read. */
  error?: string;
}

export interface Facts {
  home: string;
  bsd: boolean;
  scratch: readonly string[];
  /** The machine's own sayso files, which the guard protects. */
  stateDir: string;
  configFile?: string;
  disk: Fact[];
}

/** Grows when a hub and a requester of different versions could no longer work together. */
export const HUB_PROTOCOL = 1;
export const MAX_FACTS = 20_000;

export const questionKey = ({ ask, path, limit = 0 }: FactQuestion): string => `${ask} ${limit} ${path}`;

/** The hub cannot answer a post yet. The requester posts it again, with these facts added. */
export class FactsWanted extends SaysoError {
  /** With no questions, the post has been waiting, and every fact must be read afresh. */
  constructor(readonly wanted: FactQuestion[]) {
    super("facts_wanted", "the hub needs facts about this machine's disk", "post again with those in `wanted`");
  }
}
