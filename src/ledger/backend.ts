// All that differs between SQLite and PostgreSQL. The record classes are the same for both.
import type { RawBuilder } from "kysely";
import type { SaysoError } from "../base/error.js";
import type { Database } from "./tables.js";

/** The pieces of SQL that have no spelling common to both. */
export interface Fragments {
  /** A field of a JSON column, or null. Only a number, once it is cast, or a plain word can be compared. */
  jsonField(column: string, ...path: string[]): RawBuilder<string>;
  /** A column in a condition that should not choose the index. */
  unindexed(column: string): RawBuilder<string>;
  isBeyondAscii(column: string): RawBuilder<boolean>;
  /** Whether one of the columns holds text that the driver does not read. Absent where none can. */
  holdsUnreadText?(columns: readonly string[]): RawBuilder<boolean>;
  /** Matches ASCII letters in either case. The pattern's escape character is `!`. */
  like(text: RawBuilder<unknown>, pattern: string): RawBuilder<boolean>;
  /** Milliseconds since 1970, as `2026-01-31 23:59:59`. */
  dateTime(ms: RawBuilder<unknown>): RawBuilder<string>;
}

export interface Backend {
  readonly db: Database;
  readonly fragments: Fragments;
  /** Runs one transaction, with no other writer at work in any process. */
  transact<T>(work: (transaction: Database) => Promise<T>): Promise<T>;
  /** Why the ledger cannot be relied on, or undefined if it can. */
  problem(): Promise<SaysoError | undefined>;
  /** Clears away what deleted text can be cleared. False if that must be tried again. */
  scrub(): Promise<boolean>;
}
