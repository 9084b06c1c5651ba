import { appendItems, removeItems } from "../config/jsonc-edit.js";
import type { Entry, ListName } from "../model/rule.js";
import type { Policy } from "../policy/policy.js";
import type { PolicyRule } from "../policy/policy-rule.js";
import { ruleId } from "../policy/rule.js";

export interface Addition {
  agent: string;
  list: ListName;
  entry: Entry;
}

export interface Edit {
  add?: readonly Addition[];
  /** Rule ids. */
  remove?: readonly string[];
}

/** What an edit really changed: the additions that were new, and the ids that were there. */
export interface Edited {
  added: Addition[];
  removed: string[];
}

/** The policy's text after the edit, less any grant that has lapsed. */
export function applyEdit(before: string, policy: Policy, edit: Edit, now: number): { text: string; edited: Edited } {
  const unwanted = new Set(edit.remove);
  // A rule written by hand stays, lapsed or not: it is its author's text.
  const isLeaving = ({ id, rule }: PolicyRule): boolean =>
    unwanted.has(id) ||
    (rule.grantedAt !== undefined && rule.expiresAt !== undefined && Date.parse(rule.expiresAt) <= now);
  const leaving = policy.rules.filter(isLeaving);
  const present = new Set(policy.rules.filter((rule) => !isLeaving(rule)).map(({ id }) => id));
  const added: Addition[] = [];
  for (const addition of edit.add ?? []) {
    const id = ruleId(addition.agent, addition.list, addition.entry);
    if (!present.has(id)) added.push(addition);
    present.add(id);
  }

  let text = before;
  for (const { path, items } of byList(leaving)) {
    const indexes = items.map(({ index }) => index);
    text = removeItems(text, path, indexes);
  }
  for (const { path, items } of byList(added)) {
    const entries = items.map(({ entry }) => entry);
    text = appendItems(text, path, entries);
  }
  const removed = new Set(leaving.map(({ id }) => id).filter((id) => unwanted.has(id)));
  return { text, edited: { added, removed: [...removed] } };
}

function byList<T extends { agent: string; list: ListName }>(all: readonly T[]): { path: string[]; items: T[] }[] {
  const groups = new Map<string, { path: string[]; items: T[] }>();
  for (const item of all) {
    const key = `${item.list} ${item.agent}`;
    const group = groups.get(key) ?? { path: ["agents", item.agent, item.list], items: [] };
    group.items.push(item);
    groups.set(key, group);
  }
  return [...groups.values()];
}
