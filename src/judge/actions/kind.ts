// What every kind of action provides, and the pieces of schema that they share.
import { posix } from "node:path";
import * as z from "zod";
import type { Display } from "../../model/display.js";
import type { Disk } from "../../paths/disk.js";
import type { Access } from "../../policy/access-rules.js";
import type { Action } from "../../protocol/posts.js";

/** Where an action is asked for. */
export interface Site {
  disk: Disk;
  /** As the requester spelled it. */
  cwd: string;
}

/** What an action would do. Paths are as the action spells them. */
interface Deeds {
  writes?: string[];
  deletes?: string[];
  reads?: string[];
  /** Hosts and tools. */
  reaches?: Access[];
  /** Text in which the guard looks for sayso's own files. */
  guarded?: string;
}

export type ActionOf<Type extends Action["type"]> = Extract<Action, { type: Type }>;

export interface ActionKind<Own extends Action> {
  /** It puts the fields in one order, so that what it gives can be hashed as the action's key. */
  schema: z.ZodType<Own>;
  noun: string;
  /** Only a person can reply to it, in this way. No rule and no setting does. */
  reply?: "answer" | "review";
  /** One line, not yet masked. It is made for every post, so it must be cheap. */
  summary(action: Own, cwd: string): string;
  /** What makes it one request within a session, in any directory. Without this, all of it does, and its directory. */
  essence?(action: Own): Own;
  deeds(action: Own): Deeds;
  /** It is made only for a card. */
  display(action: Own, site: Site): Display;
}

export const words = z.string().regex(/\S/, "is empty");

export const limited = (max: number): z.ZodString =>
  words.max(max, `is over the limit of ${max} characters`).regex(/^[^\0]*$/, "must not hold a NUL character");

export const MAX_PATH_CHARS = 4096;
export const pathSchema = limited(MAX_PATH_CHARS);

/** Clients in other languages send null for what they leave out. */
export const omissible = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => value ?? undefined, schema.optional());

export const listOf = <T>(item: z.ZodType<T>, max: number): z.ZodArray<z.ZodType<T>> =>
  z.array(item).max(max, `is over the limit of ${max} items`);

/** A path as people read it: without the request's directory in front. */
export function shortPath(path: string, cwd: string): string {
  const prefix = posix.join(cwd, "/");
  return path.startsWith(prefix) && /^[^/~]/.test(path.slice(prefix.length)) ? path.slice(prefix.length) : path;
}
