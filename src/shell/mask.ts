import { CodeMap } from "./code-map.js";
import { findSecrets, type Secret } from "./secrets.js";

const MASK = "***";
/** A value free of spaces and shell metacharacters. */
const PLAIN_VALUE = /^[\w+/=.:@%,^-]+$/;

function hide(text: string, secrets: Secret[]): string {
  let shown = "";
  let from = 0;
  for (const { start, value } of secrets) {
    shown += text.slice(from, start) + MASK;
    from = start + value.length;
  }
  return shown + text.slice(from);
}

/** Masks secrets in prose: a purpose, a reason, a command's output. */
export function maskText(text: string): string {
  return hide(text, findSecrets(text));
}

/** Masks secrets in a command, but never anything that decides what runs or what is written. */
export function maskSecrets(command: string): string {
  const secrets = findSecrets(command).filter(({ value }) => PLAIN_VALUE.test(value));
  if (secrets.length === 0) return command;
  const map = new CodeMap(command);
  return hide(
    command,
    secrets.filter((secret) => map.isData(secret)),
  );
}
