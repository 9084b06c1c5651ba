// The content of files as a card shows it.
import { diffLines } from "diff";
import { findSecrets, hideSecrets } from "../../base/secrets.js";

/** After this long, what is left is shown as removed and added whole, which is longer but as true. */
const DIFF_MAX_MS = 50;
/** A value that could be a statement or a call stays, so that no code can hide behind a secret's name. */
const PLAIN_VALUE = /^[^\s;|&<>()`\\]+$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/;
const KEY_MATERIAL = /[A-Za-z0-9+/]{40}[A-Za-z0-9+/=]*/g;

/** A line of a diff, with its sign apart, since a sign in front of a token would keep it from being recognised. */
export interface DiffLine {
  sign: string;
  text: string;
}

/** Masks secrets in code or data. It keeps every line break. */
export function maskContent(text: string): string {
  const secrets = findSecrets(text).filter(({ value }) => PLAIN_VALUE.test(value));
  const masked = hideSecrets(text, secrets);
  return PRIVATE_KEY.test(text) ? masked.replace(KEY_MATERIAL, "***") : masked;
}

export function signedLines(sign: string, text: string): DiffLine[] {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  return lines.map((line) => ({ sign, text: line }));
}

/** Compares pairs of texts within one allowance of time for them all. Every line of both is in the result. */
export function newDiffer(): (before: string, after: string) => DiffLine[] {
  const deadline = performance.now() + DIFF_MAX_MS;
  return (before, after) => {
    // A last line that lacks its newline on both sides has not changed for that.
    const end = before.endsWith("\n") || after.endsWith("\n") || before === "" || after === "" ? "" : "\n";
    const timeout = deadline - performance.now();
    const parts = timeout > 0 ? diffLines(before + end, after + end, { timeout }) : undefined;
    if (!parts) return [...signedLines("-", before), ...signedLines("+", after)];
    return parts.flatMap(({ added, removed, value }) => signedLines(added ? "+" : removed ? "-" : " ", value));
  };
}

/** Masking comes after comparing, so that a changed secret still shows as a changed line. */
export function diffText(lines: DiffLine[]): string {
  const masked = maskContent(lines.map(({ text }) => text).join("\n")).split("\n");
  return lines.map(({ sign }, index) => sign + masked[index]).join("\n");
}
