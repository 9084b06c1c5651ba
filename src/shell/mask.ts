import { findSecrets, hideSecrets } from "../base/secrets.js";
import { CodeMap } from "./code-map.js";

/** A value free of spaces and shell metacharacters. */
const PLAIN_VALUE = /^[\w+/=.:@%,^-]+$/;

/** Masks secrets in a command, but never anything that decides what runs or what is written. */
export function maskSecrets(command: string): string {
  const secrets = findSecrets(command).filter(({ value }) => PLAIN_VALUE.test(value));
  if (secrets.length === 0) return command;
  const map = new CodeMap(command);
  return hideSecrets(
    command,
    secrets.filter((secret) => map.isData(secret)),
  );
}
