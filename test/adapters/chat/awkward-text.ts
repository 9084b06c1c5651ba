import fc from "fast-check";

export const SEED = 20_260_101;

const MARKUP = [
  "`",
  "``",
  "```",
  "`````",
  "\\",
  "*",
  "**",
  "_",
  "~~",
  "||",
  "# ",
  "> ",
  "- ",
  "[a](b)",
  "<b>",
  "</pre>",
];
const LIVE = [
  "@everyone",
  "@here",
  "@someone",
  "<!channel>",
  "<@U0000ALICE>",
  "<@400000000000000001>",
  "https://a.example/",
];
const OTHER = [
  "&",
  "&amp;",
  "<",
  " ",
  "\n",
  "sh\n",
  "😀",
  "é",
  "中",
  "\t",
  "\r",
  "\u202e",
  "\u200b",
  "\u030a",
  "\ud83d",
];

const piece = fc.oneof(
  { weight: 12, arbitrary: fc.constantFrom(...MARKUP, ...LIVE, ...OTHER) },
  { weight: 4, arbitrary: fc.string() },
  { weight: 1, arbitrary: fc.string({ unit: "binary" }) },
);

export const awkwardText = fc.array(piece, { minLength: 1, maxLength: 12 }).map((pieces) => pieces.join(""));

/** Awkward text at every length up to `max`, so that each platform's limits are met from both sides. */
export const longAwkwardText = (max) =>
  fc
    .tuple(awkwardText, fc.boolean(), fc.integer({ min: 1, max }), awkwardText)
    .map(([unit, isShort, length, tail]) => (isShort ? unit : unit.padEnd(length, `${unit}x`)) + tail);
