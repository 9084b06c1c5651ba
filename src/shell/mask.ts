import { findSecrets, PLAIN_VALUE, type Secret } from "./secrets.js";

const MASK = "***";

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
  const isUsed = ({ variable }: Secret): boolean => !!variable && command.split(variable).length > 2;
  return hide(
    command,
    findSecrets(command).filter((secret) => PLAIN_VALUE.test(secret.value) && !isUsed(secret)),
  );
}
