import type { Action, Question } from "../protocol/posts.js";

/** How an action is named in lists and in what the model is told. */
export interface ActionLabel {
  type: Action["type"];
  /** Such as "edit" or "tool call". */
  noun: string;
}

/** What a card shows of an action, as plain data with secrets masked. */
export interface Display {
  /** sayso's own words. */
  title: string;
  /** The path, host or tool that the title is about. It may be cut, since `text` has it whole. */
  about?: string;
  /** All that the approver must be able to read. */
  text: string;
  /** What `text` is, such as "diff" or "plan". */
  textName: string;
  /** For a question. */
  questions?: Question[];
}
