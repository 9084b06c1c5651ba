// The parts of a card that only a question has.
import { clip, visibleLine } from "../base/visible.js";
import type { AnswerStep } from "../model/answering.js";
import { type Block, type Button, bold, brief, line } from "../model/message.js";
import type { Draft } from "../model/request.js";
import type { Question } from "../protocol/posts.js";
import { withBox } from "./tick-box.js";

const OPTION_ROWS = 4;
const LABEL_CHARS = 40;
/** For all the answers together, so that a card never outgrows the room that was kept for them. */
export const ANSWERS_CHARS = 300;

/** The options of the question that is next, and a row for the rest. */
export function questionButtons(id: string, questions: Question[], draft: Draft | undefined): Button[][] {
  const at = draft?.answers.length ?? 0;
  const { options = [], multiple } = questions[at] ?? {};
  const choices = options.map(({ label }, option): Button => {
    const isTicked = draft?.ticked.includes(option) ?? false;
    // The number keeps an option from passing for one of sayso's own buttons.
    const text = `${option + 1}. ${clip(visibleLine(label), LABEL_CHARS)}`;
    const data = `${id}:${isTicked ? "unchoose" : "choose"}_${at}_${option}`;
    return { label: multiple ? withBox(text, isTicked) : text, data };
  });
  const perRow = Math.ceil(choices.length / OPTION_ROWS);
  const rows = Array.from({ length: OPTION_ROWS }, (_, row) => choices.slice(row * perRow, (row + 1) * perRow));
  const last: Button[] = [
    ...(multiple && options.length > 0 ? [{ label: "Done", tone: "go" as const, data: `${id}:done_${at}` }] : []),
    ...(draft ? [{ label: "Start over", data: `${id}:restart` }] : []),
    { label: "Decline", tone: "stop", data: `${id}:deny` },
  ];
  return [...rows.filter((row) => row.length > 0), last];
}

/** The step that the key of a question's button stands for. */
export function parseStep(key: string): AnswerStep | undefined {
  if (key === "restart") return { step: key };
  const [, step, question, option] = /^(choose|unchoose|done)_(\d{1,2})(?:_(\d{1,2}))?$/.exec(key) ?? [];
  if (step === "done") return { step, question: Number(question) };
  const isChoice = (step === "choose" || step === "unchoose") && option !== undefined;
  return isChoice ? { step, question: Number(question), option: Number(option) } : undefined;
}

export function answerLines(answers: string[][], questionCount: number): Block[] {
  const room = Math.floor(ANSWERS_CHARS / questionCount) - "Q10: \n".length;
  return answers.map((answer, index) =>
    line(bold(questionCount > 1 ? `Q${index + 1}:` : "Answer:"), " ", brief(answer.join(", "), room)),
  );
}

/** How far the answering has got, and who is at it. */
export function progressLines(questions: Question[], draft: Draft | undefined): Block[] {
  const { answers = [] } = draft ?? {};
  const next = questions[answers.length];
  const now = line(bold(`Now Q${answers.length + 1} of ${questions.length}:`), " ", brief(next?.question ?? "", 80));
  // The first tick replaces this line, and so moves no button from under the next.
  const hint = next?.multiple && next.options.length > 0 ? [line("Tick, then press Done.")] : [];
  return [
    ...(draft ? [line(brief(draft.by.name, 40), " is answering.")] : hint),
    ...answerLines(answers, questions.length),
    ...(questions.length > 1 ? [now] : []),
  ];
}
