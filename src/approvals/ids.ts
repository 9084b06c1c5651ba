import { randomInt } from "node:crypto";

// No 0, 1, i, l or o, which look alike.
const LETTERS = "abcdefghjkmnpqrstuvwxyz";
const DIGITS = "23456789";

/** A letter and then a digit, so that no id reads as a word or a duration. */
export function newRequestId(): string {
  const alphabets = [LETTERS, DIGITS, ...Array<string>(4).fill(LETTERS + DIGITS)];
  return alphabets.map((alphabet) => alphabet[randomInt(alphabet.length)]).join("");
}
