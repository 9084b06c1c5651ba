import { forEachChild, type SyntaxNode } from "unbash";
import { isCredentialName } from "../../base/credential-names.js";
import { findSecrets, hideSecrets, type Secret } from "../../base/secrets.js";
import { Budget } from "../../paths/budget.js";
import { nameOf } from "../../paths/disk.js";
import { parseWithin } from "../syntax/parse.js";
import { CodeMap } from "./code-map.js";

/** A value free of spaces and shell metacharacters. */
const PLAIN_VALUE = /^[\w+/=.:@%,^-]+$/;
const ASSIGNMENT = /(?<=^|[\s"']|\\n)(?<variable>\w{1,100}) ?(?:=|": |: ) ?["']?(?<value>[^\s"'\\]{1,4096})/dg;

/** The parts of a command that `cat`, `echo` and their like put into a credential file. */
function textsForCredentials(command: string): { pos: number; end: number }[] {
  const texts: { pos: number; end: number }[] = [];
  const isCredential = (word: { text: string } | undefined): boolean =>
    !!word && isCredentialName(nameOf(word.text.replace(/["']/g, "")));
  const pending: SyntaxNode[] = [parseWithin(command, new Budget(100_000))];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.type !== "Command") forEachChild(node, (child) => pending.push(child));
    else if (/^(cat|echo|printf|tee)$/.test(node.name?.text ?? "")) {
      const files = node.redirects.flatMap((one) =>
        one.type === "Redirect" && one.operator.includes(">") ? [one.target] : [],
      );
      if (![...files, ...(node.name?.text === "tee" ? node.args : [])].some(isCredential)) continue;
      texts.push(...node.args, ...node.redirects.flatMap((one) => (one.type === "HereDoc" ? one.body : [])));
    }
  }
  return texts;
}

/** In a credential file every value is a secret, whatever it is called. */
function valuesForCredentials(command: string): Secret[] {
  // Few commands name a credential at all, and the others need no second parse.
  if (!/>|\btee\b/.test(command) || !command.split(/[\s"'/<>;&|]+/).some(isCredentialName)) return [];
  try {
    return textsForCredentials(command).flatMap(({ pos, end }) =>
      [...command.slice(pos, end).matchAll(ASSIGNMENT)].map(({ groups, indices }) => ({
        start: pos + (indices?.groups?.value?.[0] ?? 0),
        value: groups?.value ?? "",
        evident: true,
        variable: groups?.variable,
      })),
    );
  } catch {
    // What is too involved to parse keeps the masks that its shapes give it.
    return [];
  }
}

/** Masks secrets in a command, but never anything that decides what runs or what is written. */
export function maskSecrets(command: string): string {
  const found = [...findSecrets(command), ...valuesForCredentials(command)];
  const secrets = found.filter(({ value }) => PLAIN_VALUE.test(value));
  if (secrets.length === 0) return command;
  const map = new CodeMap(command);
  const hidden: Secret[] = [];
  for (const secret of secrets.sort((a, b) => a.start - b.start || b.value.length - a.value.length)) {
    const last = hidden.at(-1);
    if ((!last || secret.start >= last.start + last.value.length) && map.isData(secret)) hidden.push(secret);
  }
  return hideSecrets(command, hidden);
}
