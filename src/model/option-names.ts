// Which of a question's options a person's words name.
import type { Question } from "../protocol/posts.js";

const ASKS_FOR_AMOUNT =
  /\b(?:how (?:many|much|long|often|old|large|big|high|far|soon)|number|count|amount|size|limit|timeout|port|percent(?:age)?|seconds|minutes|hours|days|wie ?viele?|combien|cu[aá]nt[oa]s?|quant[oaie]s?)\b|сколько|多少|いくつ/i;
const STARTS_WITH_AMOUNT = /^\s*(?:\d|(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|once|twice)(?![\w-]))/i;
const HOLDS_AMOUNT = /(?<![\p{L}\d])\d/u;

/** Whether a number could be the answer itself, and so cannot be taken for a place in the list. */
function mayBeAnsweredByNumber({ question, header = "", options }: Question): boolean {
  return (
    ASKS_FOR_AMOUNT.test(`${header} ${question}`) ||
    options.some(({ label }) => HOLDS_AMOUNT.test(label) || STARTS_WITH_AMOUNT.test(label)) ||
    options.some(({ description = "" }) => /^\s*\d/.test(description))
  );
}

/** The options that the text names, if it does nothing else: by label, or with `byNumber` also by their places. */
export function optionsNamed(question: Question, text: string, byNumber = false): number[] | undefined {
  const { options, multiple } = question;
  const exact = options.findIndex(({ label }) => label === text.trim());
  if (exact >= 0) return [exact];
  const plain = (words: string): string => words.trim().toLowerCase().replace(/\.$/, "");
  const labels = options.map(({ label }) => plain(label));
  const takesNumbers = byNumber && !mayBeAnsweredByNumber(question);
  const find = (words: string): number => {
    const isNumber = takesNumbers && /^\d+$/.test(words) && Number(words) <= labels.length;
    return isNumber ? Number(words) - 1 : labels.indexOf(words);
  };
  const whole = find(plain(text));
  if (whole >= 0) return [whole];
  const separator = /^[\d\s,.]+$/.test(text) ? /[\s,]+/ : ",";
  const several = plain(text).split(separator).map(plain).map(find);
  return multiple && !several.includes(-1) ? several : undefined;
}
