import { appendItems, removeItems } from "../config/jsonc-edit.js";
import type { Entry, ListName } from "../model/rule.js";
import type { Policy } from "../policy/policy.js";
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
  const present = new Set<string>();
  const leaving = policy.rules.filter(({ id, rule }) => {
    // A rule written by hand stays, lapsed or not: it is its author's text.
    const lapsed = rule.grantedAt !== undefined && rule.expiresAt !== undefined && Date.parse(rule.expiresAt) <= now;
    if (!lapsed && !unwanted.has(id)) present.add(id);
    return lapsed || unwanted.has(id);
  });
  const added = (edit.add ?? []).filter(({ agent, list, entry }) => {
    const id = ruleId(agent, list, entry);
    return !present.has(id) && present.add(id);
  });

  let text = before;
  for (const { path, items } of byList(leaving))
    text = removeItems(
      text,
      path,
      items.map((item) => item.index),
    );
  for (const { path, items } of byList(added))
    text = appendItems(
      text,
      path,
      items.map((item) => item.entry),
    );
  return {
    text,
    edited: { added, removed: [...new Set(leaving.map(({ id }) => id))].filter((id) => unwanted.has(id)) },
  };
}

function byList<T extends { agent: string; list: ListName }>(all: readonly T[]): { path: string[]; items: T[] }[] {
  const groups = new Map<string, { path: string[]; items: T[] }>();
  for (const item of all) {
    const key = `${item.list} ${item.agent}`;
    const group = groups.get(key) ?? { path: ["agents", item.agent, item.list], items: [] };
    groups.set(key, group).get(key)?.items.push(item);
  }
  return [...groups.values()];
}
