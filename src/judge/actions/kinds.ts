import * as z from "zod";
import { SaysoError } from "../../base/error.js";
import { maskText } from "../../base/secrets.js";
import { clip, visibleLine } from "../../base/visible.js";
import type { Action } from "../../protocol/posts.js";
import { connect } from "./connect.js";
import { edit } from "./edit.js";
import { fetch } from "./fetch.js";
import type { ActionKind, ActionOf } from "./kind.js";
import { patch } from "./patch.js";
import { plan } from "./plan.js";
import { question } from "./question.js";
import { read } from "./read.js";
import { search } from "./search.js";
import { tool } from "./tool.js";
import { write } from "./write.js";

const ACTION_MAX_BYTES = 512 * 1024;
const SUMMARY_MAX_CHARS = 300;
/** Far more than is shown is masked, since a cut could leave half a secret that no longer looks like one. */
const SUMMARY_MASKED_CHARS = 8192;

const KINDS: { [Type in Action["type"]]: ActionKind<ActionOf<Type>> } = {
  edit,
  write,
  patch,
  read,
  fetch,
  search,
  connect,
  tool,
  question,
  plan,
};

export const kindOf = (action: Action): ActionKind<Action> => KINDS[action.type];

export const essenceOf = (action?: Action): Action | undefined => action && kindOf(action).essence?.(action);

const typed = z.looseObject({ type: z.enum(Object.keys(KINDS) as Action["type"][]) });

/** The schema to read this value with: that of its type, or else one that says which types there are. */
export function actionSchemaFor(value: unknown): z.ZodType<Action> {
  const { data } = typed.safeParse(value);
  return data ? KINDS[data.type].schema : typed.pipe(z.never());
}

export function assertWithinLimit(action: Action): void {
  if (Buffer.byteLength(JSON.stringify(action)) <= ACTION_MAX_BYTES) return;
  const problem = `the ${kindOf(action).noun} is over the limit of 512 KiB for an action`;
  throw new SaysoError("too_large", problem, "do not retry it, but split it into smaller ones");
}

/** The one masked line that stands for an action in lists and in the audit trail. */
export function summaryOf(action: Action, cwd: string): string {
  const start = kindOf(action).summary(action, cwd).slice(0, SUMMARY_MASKED_CHARS);
  return clip(visibleLine(maskText(start)), SUMMARY_MAX_CHARS);
}
