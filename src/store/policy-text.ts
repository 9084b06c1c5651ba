// A policy's text together with what it means. Nothing here knows where the text is kept.
import { hash } from "node:crypto";
import { findNodeAtLocation } from "jsonc-parser";
import { parseWithTree } from "../files/jsonc.js";
import { type ListSpan, spanOfList } from "../files/jsonc-edit.js";
import { LISTS, type ListName } from "../model/rule.js";
import { Policy } from "../policy/policy.js";
import { type PolicyRule, rulesOfList } from "../policy/policy-rule.js";
import { type PolicyDocument, policySchema } from "../policy/schema.js";

export interface Snapshot {
  /** Differs between any two snapshots that could judge differently. */
  version: string;
  /** What sayso writes to. The rules and settings of a base are only in `policy`. */
  document: PolicyDocument;
  policy: Policy;
  /** Why the file could not be read. It may hold newer rules than these, so nothing may be judged by them. */
  unreadable?: string;
}

/** One list of one agent, and where it stands in the text. */
export interface PlacedList {
  agent: string;
  list: ListName;
  rules: readonly PolicyRule[];
  span: ListSpan;
}

export interface PolicyText {
  /** What errors call it. */
  name: string;
  text: string;
  snapshot: Snapshot;
  /** In the order of the policy's rules. */
  lists: readonly PlacedList[];
}

/** Reads and checks the whole text. `applyEdit` takes it on from there. */
export function parsePolicyText(name: string, text: string): PolicyText {
  const { value: document, root } = parseWithTree({ file: name, text, kind: "policy" }, policySchema);
  const lists = Object.entries(document.agents ?? {}).flatMap(([agent, block]) =>
    LISTS.flatMap((list): PlacedList[] => {
      const node = findNodeAtLocation(root, ["agents", agent, list]);
      return node ? [{ agent, list, rules: rulesOfList(agent, list, block[list]), span: spanOfList(node) }] : [];
    }),
  );
  const policy = new Policy(document, { rules: rulesIn(lists) });
  return { name, text, snapshot: { version: versionOf(text), document, policy }, lists };
}

export const versionOf = (text: string): string => hash("sha256", text);

export function rulesIn(lists: readonly PlacedList[]): PolicyRule[] {
  // `concat` copies a whole list at once, which `flatMap` does not.
  return ([] as PolicyRule[]).concat(...lists.map(({ rules }) => rules));
}
