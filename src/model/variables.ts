// The variables that a command inherits, as people are shown them.
import { quoteWords } from "../base/quote.js";
import { maskText } from "../base/secrets.js";

export type Variables = Record<string, string>;

const SECRET_NAME = /TOKEN|SECRET|PASSW|PASSPHRASE|(^|_)(KEY|PASS|PAT|DSN|AUTH)(_|$)/i;

export const hasSecretName = (name: string): boolean => SECRET_NAME.test(name);

/** The user and the host stay, since they say where it leads. A password may itself hold a slash or an `@`. */
export function withoutPassword(value: string): string {
  return value.replace(/^([\w+.:-]{1,40}:\/\/[^:/@]*:).*@/s, "$1***@");
}

function maskedValue(name: string, value: string): string {
  if (hasSecretName(name)) return "***";
  // The name goes along, since it can be what gives a secret away.
  const masked = maskText(`${name}=${withoutPassword(value)}`);
  return masked.startsWith(`${name}=`) ? masked.slice(name.length + 1) : "***";
}

export function maskVariables(env: Variables | undefined): Variables | undefined {
  return env && Object.fromEntries(Object.entries(env).map(([name, value]) => [name, maskedValue(name, value)]));
}

/** Each as `NAME=value`, quoted where a value could pass for several. */
export function assignmentsOf(env: Variables = {}): string[] {
  return Object.entries(env).map(([name, value]) => `${name}=${/[\s'"]/.test(value) ? quoteWords([value]) : value}`);
}
