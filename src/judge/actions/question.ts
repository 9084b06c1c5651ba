import * as z from "zod";
import { maskText } from "../../base/secrets.js";
import { visibleLine } from "../../base/visible.js";
import type { Question } from "../../protocol/posts.js";
import { type ActionKind, type ActionOf, limited, listOf, omissible } from "./kind.js";

const note = omissible(z.string().max(4000, "is over the limit of 4000 characters"));
const one = z.strictObject({
  question: limited(4000),
  header: note,
  // Sixteen buttons leave one of a card's five rows for the others.
  options: listOf(z.strictObject({ label: limited(500), description: note }), 16),
  multiple: omissible(z.boolean()),
});

function masked({ question, header, options, multiple }: Question): Question {
  const labels = options.map(({ label }) => maskText(label));
  return {
    question: maskText(question),
    header: header && maskText(header),
    multiple,
    options: labels.map((label, index) => {
      // Answers are kept as labels, so two that read alike must be told apart.
      const isRepeat = labels.indexOf(label) !== index;
      const description = options[index]?.description;
      return { label: isRepeat ? `${label} (${index + 1})` : label, description: description && maskText(description) };
    }),
  };
}

function textOf({ question, header, options, multiple }: Question, number: string): string {
  const choices = options.map(({ label, description }, index) =>
    visibleLine(`  ${index + 1}. ${label}${description ? `: ${description}` : ""}`),
  );
  const asked = `${number}${header ? `[${header}] ` : ""}${question}${multiple ? " (one or more)" : ""}`;
  return [asked, ...choices].join("\n");
}

export const question: ActionKind<ActionOf<"question">> = {
  schema: z.strictObject({ type: z.literal("question"), questions: listOf(one, 10).min(1) }),
  noun: "question",
  reply: "answer",
  summary: ({ questions }) => `question ${questions.map((each) => each.question).join(" ")}`,
  deeds: () => ({}),
  display(action) {
    const questions = action.questions.map(masked);
    const several = questions.length > 1;
    const text = questions.map((each, index) => textOf(each, several ? `Q${index + 1} ` : "")).join("\n\n");
    const title = several ? `❓ ${questions.length} questions` : "❓ Question";
    return { title, about: questions[0]?.header, text, textName: "questions", questions };
  },
};
