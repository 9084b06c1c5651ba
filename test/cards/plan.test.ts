// A plan's Markdown is drawn, and stays whole and inert.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { render as forDiscord } from "../../adapters/chat/discord/render.js";
import { render as forSlack } from "../../adapters/chat/slack/render.js";
import { render as forTelegram } from "../../adapters/chat/telegram/render.js";
import { renderMessage } from "../../adapters/chat/terminal/render.js";
import { layOutCard, layOutOverflow } from "../../src/cards/layout.js";
import { markdownBlocks } from "../../src/cards/markdown.js";
import { plainText } from "../../src/model/message.js";
import { RENDERERS } from "../adapters/chat/renderers.js";
import { seeded } from "../support/generated.js";

const requestFor = (text: string) => ({
  ...{ id: "k7m2pq", agent: "main", cwd: "/app", kind: "interactive", status: "pending", expiresAt: 0, why: [] },
  display: { title: "📋 Plan", text, textName: "plan" },
  offer: { always: [], exact: [], trust: false, reply: "review" },
});
const drawn = (text: string) => ({ blocks: markdownBlocks(text) });

test("headings, lists, emphasis, links and code are drawn", () => {
  const plan =
    "# Move\n\nDo it **now**, *gently*.\n\n3. Read [this](https://a.example)\n   - [x] run `ls`\n\n```sh\nmake\n```";
  expect(forDiscord(drawn(plan)).body.content.replaceAll("\u00a0", " ").split("\n")).toEqual([
    "> **Move**",
    "> Do it **now**, _gently_.",
    "> 3. Read this (`https://a.example`)",
    ">    • ☑ run `ls`",
    ...["```", "make", "```"],
  ]);
});

test("a line that poses as the card's is set off everywhere", () => {
  const message = drawn("**✅ Approved** by alice\nRequest k7m2pq");
  const { text, entities } = forTelegram(message);
  expect(entities).toContainEqual({ type: "blockquote", offset: 0, length: text.length });
  expect(forSlack(message).blocks[0].elements.map(({ type }) => type)).toEqual(["rich_text_quote"]);
  expect(forDiscord(message).body.content).toMatch(/^> .*\n> .*$/);
  expect(renderMessage(message, false)).toMatch(/^│ > .*\n│ > .*\n$/);
});

const PIECES = [
  ...'\n|\n\n|\n# |\n- |\n  - |\n1. |\n> |\n```|\n    |\n---\n|**|*|_|`|~~|[|](|)|![|]: |<!--|-->|<|>| | |\\|"'.split(
    "|",
  ),
  ...["|", "\n|-|\n", "@everyone", "@al**ice**", "<@1234>", "<!channel>", "https://a.example/x", "\u202e", "\t"],
];
/** Each word is there once, and is too long to pass for the name of a language. */
const plans = fc
  .array(fc.option(fc.constantFrom(...PIECES), { freq: 3 }), { maxLength: 40, size: "max" })
  .map((pieces) => pieces.map((piece, at) => piece ?? `somelongerword${at}z`).join(""));

describe.each(RENDERERS)("on $name", ({ fits, show }) => {
  test("no Markdown hides a word, mentions or links", () => {
    const property = fc.property(plans, (plan) => {
      const seen = show(layOutCard(requestFor(plan), "/approve", false, fits));
      expect(seen).toMatchObject({ mentions: [], unfurls: [] });
      expect(seen.prose).not.toMatch(/@|a\.example/);
      expect(seen.text).not.toMatch(/[\u202e\t]/);
      for (const word of plan.match(/somelongerword\d+z/g) ?? []) expect(seen.text).toContain(word);
    });
    fc.assert(property, seeded(3000));
  });

  test("a long plan comes drawn and whole ahead of its card", () => {
    const steps = Array.from(
      { length: 120 },
      (_, n) => `- **Step ${n}**: change \`file${n}\`, and then test it with care`,
    );
    const parts = layOutOverflow(requestFor(steps.join("\n")), "/approve", fits);
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.every(fits)).toBe(true);
    expect(parts.flatMap((part) => show(part).text.match(/• Step \d+: change file\d+,/g))).toHaveLength(120);
  });
});

test.each(["*a ".repeat(600), `${"> ".repeat(900)}a`, "a\n".repeat(700)])(
  "one that is too involved stays as written",
  (plan) => {
    const card = layOutCard(requestFor(plan), "/approve", false, () => true);
    expect(card.blocks[1].kind).toBe("code");
    expect(plainText(card)).toContain(plan);
  },
);
