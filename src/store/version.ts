// A policy's version is the sum of the hashes of its settings and of each rule. Any process gets the same one for the
// same policy, and an edit hashes only what it changes. The order of rules decides no verdict, and is left out.
import { hash } from "node:crypto";
import type { PolicyRule, RuleChanges } from "../policy/policy-rule.js";
import type { PolicyDocument } from "../policy/schema.js";

const hashOf = (text: string): bigint => BigInt(`0x${hash("sha256", text)}`);

function sumOf(rules: readonly PolicyRule[]): bigint {
  return rules.reduce((sum, { agent, list, entry }) => sum + hashOf(JSON.stringify([agent, list, entry])), 0n);
}

export function versionOf(document: PolicyDocument, rules: readonly PolicyRule[]): string {
  const withoutLists = JSON.stringify(document, (_, value) => (Array.isArray(value) ? undefined : value));
  return (hashOf(withoutLists) + sumOf(rules)).toString(16);
}

export function nextVersion(version: string, { added, removed }: RuleChanges): string {
  return (BigInt(`0x${version}`) + sumOf(added) - sumOf(removed)).toString(16);
}
