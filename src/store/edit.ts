// One edit of a policy, as a pure step. It parses only the text that it adds, and keeps the rules that it leaves alone.
// Parsing 10,000 rules again would hold up every agent for about 0.4 s at each grant.
import { parseDocument } from "../files/jsonc.js";
import { appendItems, appendToList, moveList, removeFromList } from "../files/jsonc-edit.js";
import type { Entry, ListName } from "../model/rule.js";
import { type PolicyRule, rulesOfList } from "../policy/policy-rule.js";
import { ruleId } from "../policy/rule.js";
import { type PolicyDocument, policySchema } from "../policy/schema.js";
import { type PlacedList, type PolicyText, parsePolicyText, rulesIn, versionOf } from "./policy-text.js";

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

interface ListEntries {
  agent: string;
  list: ListName;
  entries: Entry[];
}

/**
 * The policy after the edit, less any grant that has lapsed. `after` is what parsing its text would give, and is `before`
 * itself if nothing changed. An addition that could not be read back throws.
 */
export function applyEdit(before: PolicyText, edit: Edit, now: number): { after: PolicyText; edited: Edited } {
  const unwanted = new Set(edit.remove);
  const wanted = new Map<string, Addition>();
  for (const addition of edit.add ?? []) {
    const id = ruleId(addition.agent, addition.list, addition.entry);
    if (!wanted.has(id)) wanted.set(id, addition);
  }
  const leaving = new Set<PolicyRule>();
  for (const one of before.snapshot.policy.rules) {
    // A rule written by hand stays, lapsed or not: it is its author's text.
    if (unwanted.has(one.id) || (!one.holdsAt(now) && one.rule.grantedAt !== undefined)) leaving.add(one);
    else wanted.delete(one.id);
  }
  const removed = new Set([...leaving].map(({ id }) => id).filter((id) => unwanted.has(id)));
  const edited = { added: [...wanted.values()], removed: [...removed] };
  if (leaving.size + wanted.size === 0) return { after: before, edited };

  const draft = new EditedPolicy(before);
  for (const group of byList([...leaving])) draft.remove(group, leaving);
  for (const group of byList(edited.added)) draft.append(group);
  return { after: draft.finish(), edited };
}

function byList(all: readonly Addition[]): ListEntries[] {
  const groups = new Map<string, ListEntries>();
  for (const { agent, list, entry } of all) {
    const key = `${list} ${agent}`;
    const group = groups.get(key) ?? { agent, list, entries: [] };
    group.entries.push(entry);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** A policy in the middle of an edit. What it started from is never changed. */
class EditedPolicy {
  private text: string;
  private document: PolicyDocument;
  private lists: readonly PlacedList[];
  /** Additions to lists that the text does not have yet. */
  private readonly newLists: ListEntries[] = [];

  constructor(private readonly before: PolicyText) {
    this.text = before.text;
    this.document = before.snapshot.document;
    this.lists = before.lists;
  }

  remove(group: ListEntries, leaving: ReadonlySet<PolicyRule>): void {
    const placed = this.find(group);
    if (!placed) return;
    const indexes: number[] = [];
    const rules = placed.rules.filter((rule, index) => {
      if (leaving.has(rule)) indexes.push(index);
      return !leaving.has(rule);
    });
    const { text, span } = removeFromList(this.text, placed.span, indexes);
    this.replace(placed, { ...placed, rules, span }, text);
  }

  append(group: ListEntries): void {
    const placed = this.find(group);
    if (!placed) {
      this.newLists.push(group);
      return;
    }
    const { agent, list } = group;
    const { text, span, written } = appendToList(this.text, placed.span, group.entries);
    // The rules are made from what was written, so that they are the ones that the next reader finds.
    const alone = `{ "agents": { ${JSON.stringify(agent)}: { "${list}": [${written.join(", ")}] } } }`;
    const read = parseDocument(
      { file: `a new rule for ${this.before.name}`, text: alone, kind: "policy" },
      policySchema,
    );
    const rules = placed.rules.concat(rulesOfList(agent, list, read.agents?.[agent]?.[list]));
    this.replace(placed, { ...placed, rules, span }, text);
  }

  finish(): PolicyText {
    const { name, snapshot } = this.before;
    const { document, lists } = this;
    let { text } = this;
    // This happens once for each agent and list, so the whole text may be parsed for it.
    if (this.newLists.length > 0) {
      for (const { agent, list, entries } of this.newLists) text = appendItems(text, ["agents", agent, list], entries);
      return parsePolicyText(name, text);
    }
    const policy = snapshot.policy.edited(document, rulesIn(lists));
    return { name, text, snapshot: { version: versionOf(text), document, policy }, lists };
  }

  private find({ agent, list }: ListEntries): PlacedList | undefined {
    return this.lists.find((placed) => placed.agent === agent && placed.list === list);
  }

  private replace(old: PlacedList, placed: PlacedList, text: string): void {
    const growth = text.length - this.text.length;
    this.text = text;
    this.lists = this.lists.map((other) => {
      if (other === old) return placed;
      return other.span.offset > old.span.offset ? { ...other, span: moveList(other.span, growth) } : other;
    });
    const { agents } = this.document;
    const block = { ...agents?.[placed.agent], [placed.list]: placed.rules.map(({ entry }) => entry) };
    this.document = { ...this.document, agents: { ...agents, [placed.agent]: block } };
  }
}
