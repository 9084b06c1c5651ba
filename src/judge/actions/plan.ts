import * as z from "zod";
import { maskText } from "../../base/secrets.js";
import { clip } from "../../base/visible.js";
import { maskContent } from "./content.js";
import { type ActionKind, type ActionOf, words } from "./kind.js";

const headingOf = (text: string): string => (text.trimStart().split("\n", 1)[0] ?? "").replace(/^#+/, "").trim();

/** A plan holds both code and sentences. A line stays whole if what looked like a secret in it is a word of a sentence. */
function maskPlan(text: string): string {
  const masked = maskContent(text).split("\n");
  const lines = text.split("\n").map((line, index) => {
    // Part of a private key is known only by the lines around it.
    const isProse = masked[index] !== line && masked[index] === maskContent(line) && maskText(line) === line;
    return isProse ? line : masked[index];
  });
  return lines.join("\n");
}

export const plan: ActionKind<ActionOf<"plan">> = {
  schema: z.strictObject({ type: z.literal("plan"), plan: words }),
  noun: "plan",
  reply: "review",
  summary: (action) => `plan ${headingOf(action.plan)}`,
  deeds: () => ({}),
  display(action) {
    const text = maskPlan(action.plan.replaceAll("\r\n", "\n").trim());
    return { title: "📋 Plan", about: clip(headingOf(text), 100), text, textName: "plan" };
  },
};
