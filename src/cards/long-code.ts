const LONG_CODE = { lines: 12, characters: 800 };

/** A long block of code is collapsed in the console, and so is never part of a burst. */
export function isLong(code: string): boolean {
  return code.length > LONG_CODE.characters || code.split("\n").length > LONG_CODE.lines;
}
