// How a person's presses and words become the answers to an agent's questions.
import { SaysoError } from "../base/error.js";
import type { Question } from "../protocol/posts.js";
import type { Actor } from "./actor.js";
import { optionsNamed } from "./option-names.js";
import type { Decision, Draft } from "./request.js";
import { assertWithinLimit } from "./words-limit.js";
import { keptAnswers } from "./written.js";

/** A press names its question, so that a late one cannot answer the next. Both numbers start at 0. */
export type AnswerStep =
  | { step: "choose" | "unchoose"; question: number; option: number }
  | { step: "done"; question: number }
  /** `byNumber`: the words followed a typed `answer`, where a number can stand for an option. `typedIn` names their message. */
  | { step: "words"; text: string; question?: number; byNumber?: boolean; typedIn?: string }
  | { step: "restart" };

const refusal = (why: string): SaysoError => new SaysoError("not_offered", why);

/** The draft after one step. */
export function applyStep(
  questions: Question[],
  before: Draft | undefined,
  step: AnswerStep,
  by: Actor,
): Draft | undefined {
  // The empty draft is theirs too, or words that the last person meant for a later question would answer the first.
  if (step.step === "restart") return { by, answers: [], ticked: [] };
  const message = step.step === "words" ? step.typedIn : undefined;
  // A platform can deliver a message again after a restart, and its words would then answer the next question too.
  if (message && before?.typedIn?.includes(message)) return before;
  const typedIn = message ? [...(before?.typedIn ?? []), message] : before?.typedIn;
  const after = advance(questions, before, step, by);
  return after && typedIn ? { ...after, typedIn } : after;
}

/** A draft is one person's, so anybody else must start over before they can answer. */
function advance(
  questions: Question[],
  before: Draft | undefined,
  step: Exclude<AnswerStep, { step: "restart" }>,
  by: Actor,
): Draft | undefined {
  if (before && (before.by.via !== by.via || before.by.id !== by.id)) {
    throw refusal("somebody else has begun to answer; to answer in their place, start over first");
  }
  const answers = before?.written ?? before?.answers ?? [];
  const ticked = before?.ticked ?? [];
  const question = questions[answers.length];
  if (!question || (step.question ?? answers.length) !== answers.length) {
    throw refusal(`the card is at question ${answers.length + 1}; to change an answer, start over`);
  }
  const labelsOf = (options: number[]): string[] =>
    question.options.filter((_, index) => options.includes(index)).map(({ label }) => label);
  const answered = (answer: string[]): Draft => ({ by, ...keptAnswers([...answers, answer]), ticked: [] });

  if (step.step === "words") {
    const named = optionsNamed(question, step.text, step.byNumber);
    return answered(named ? labelsOf([...ticked, ...named]) : [...labelsOf(ticked), ownWords(step.text)]);
  }
  if (step.step === "done") {
    if (ticked.length === 0) throw refusal("choose at least one option first");
    return answered(labelsOf(ticked));
  }
  if (!question.options[step.option]) throw refusal("the question has no such option");
  if (!question.multiple && step.step === "choose") return answered(labelsOf([step.option]));
  const others = ticked.filter((option) => option !== step.option);
  const now = step.step === "choose" ? [...others, step.option] : others;
  return answers.length + now.length > 0 ? { by, ...keptAnswers(answers), ticked: now } : undefined;
}

function ownWords(text: string): string {
  if (text.trim() === "") throw new SaysoError("bad_request", "an answer is empty");
  assertWithinLimit("answer", text);
  return text.trim();
}

/** A whole set of answers as the decision that is kept. Throws unless it answers each question. */
export function answerDecision(questions: Question[], answers: string[][]): Decision {
  if (answers.length !== questions.length || answers.some((answer) => answer.length === 0)) {
    throw new SaysoError("bad_request", `answers must hold a list for each of the ${questions.length} question(s)`);
  }
  const checked = questions.map(({ options, multiple }, index) => {
    const given = [...new Set(answers[index])];
    if (given.length > (multiple ? options.length + 1 : 1)) {
      throw new SaysoError("bad_request", `question ${index + 1} has too many answers`);
    }
    return given.map((text) => (options.some(({ label }) => label === text) ? text : ownWords(text)));
  });
  return { name: "answer", ...keptAnswers(checked) };
}

/** Cards show masked labels, and the agent needs its own back. */
export function withOwnLabels(answers: string[][], shown: Question[], asked: Question[]): string[][] {
  return answers.map((answer, index) =>
    answer.map((text) => {
      const option = shown[index]?.options.findIndex(({ label }) => label === text) ?? -1;
      return asked[index]?.options[option]?.label ?? text;
    }),
  );
}
