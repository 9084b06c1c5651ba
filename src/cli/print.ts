/** Waits for the reader, so that long output does not pile up in memory. False once the reader has gone. */
export function print(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

/** JSON itself escapes only the first 32 control characters, and a terminal obeys more than those. */
export function printJson(value: object): Promise<boolean> {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return print(`${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f\p{Bidi_Control}]/gu, escaped)}\n`);
}
