import * as z from "zod";
import { clip } from "../../base/visible.js";
import { maskContent } from "./content.js";
import { type ActionKind, type ActionOf, words } from "./kind.js";

const headingOf = (text: string): string => (text.trimStart().split("\n", 1)[0] ?? "").replace(/^#+/, "").trim();

export const plan: ActionKind<ActionOf<"plan">> = {
  schema: z.strictObject({ type: z.literal("plan"), plan: words }),
  noun: "plan",
  reply: "review",
  summary: (action) => `plan ${headingOf(action.plan)}`,
  deeds: () => ({}),
  display(action) {
    const text = maskContent(action.plan.replaceAll("\r\n", "\n").trim());
    return { title: "📋 Plan", about: clip(headingOf(text), 100), text, textName: "plan" };
  },
};
