import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { visible, visibleLine } from "../../../src/base/visible.js";
import { bold, code, line } from "../../../src/model/message.js";
import { seeded } from "../../support/generated.js";
import { awkwardText, longAwkwardText, SEED } from "./awkward-text.js";
import { RENDERERS } from "./renderers.js";

const wording = fc.constantFrom(" in ", " · ", " (a_b_c) ", " *, ** or ? ", " `x` ", " <id> ", " \\ ", " [1] ~ ");
const field = fc
  .tuple(wording, fc.boolean(), awkwardText)
  .map(([words, isBold, text]) => [isBold ? bold(words) : words, code(visibleLine(text))]);
const block = fc.oneof(
  fc.array(field, { minLength: 1, maxLength: 3 }).map((fields) => line(...fields.flat())),
  longAwkwardText(13_000).map((text) => ({ kind: "code", text: visible(text) })),
);
const buttons = fc.array(fc.integer({ min: 1, max: 5 }), { maxLength: 5 }).map((rows) =>
  rows.map((length, row) =>
    Array.from({ length }, (_, column) => ({
      label: `Button ${column}`,
      data: `${row}${column}`.padEnd(64, "x"),
      tone: [undefined, "go", "stop"][column % 3],
    })),
  ),
);
const messages = fc.record({ blocks: fc.array(block, { minLength: 1, maxLength: 5 }), buttons });

const spansOf = ({ blocks }) => blocks.flatMap((one) => (one.kind === "code" ? [code(one.text)] : one.spans));
/** Every platform drops or pads white space at the edges of code. */
const trimmed = (texts) => texts.map((text) => text.trim()).filter(Boolean);

describe.each(RENDERERS)("the $name renderer", ({ fits, show }) => {
  test("shows whatever fits within the limits, whole and inert", () => {
    const tally = { fitted: 0, refused: 0 };
    const property = fc.property(messages, (message) => {
      tally[fits(message) ? "fitted" : "refused"]++;
      if (!fits(message)) return;
      const seen = show(message);
      const spans = spansOf(message);
      const literal = spans.filter(({ style }) => style === "code").map(({ text }) => text);
      expect(trimmed(seen.code)).toEqual(trimmed(literal));
      for (const { text, style } of spans) if (style !== "code") expect(seen.prose).toContain(text.trim());
      if (seen.exact)
        for (const text of literal.filter((one) => one.includes("```"))) expect(seen.exact).toContain(text);
      expect(seen).toMatchObject({ mentions: [], unfurls: [] });
      expect(seen.buttons).toMatchObject(message.buttons.flat().map(({ label, data }) => ({ label, data })));
    });
    const settings = seeded(1000, SEED);
    fc.assert(property, settings);
    expect(Math.min(tally.fitted, tally.refused)).toBeGreaterThan(settings.numRuns / 10);
  });

  test("keeps every one of many short pieces inert, or says that they do not fit", () => {
    const listing = (length) => ({ blocks: Array.from({ length }, () => line("a ", code("@everyone"))) });
    const fitting = [1, 50, 100, 101, 200, 1000].map(listing).filter(fits);
    expect(fitting.length).toBeGreaterThan(1);
    for (const message of fitting) expect(show(message).code).toHaveLength(message.blocks.length);
  });
});
