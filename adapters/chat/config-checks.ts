import * as z from "zod";
import { ChannelError, type ChatTarget } from "../../src/model/channel.js";
import { PERSON_NAME } from "../../src/model/votes.js";

/** What a platform's ids look like, and where to find one. */
export type IdForms = Record<ChatTarget["kind"], { pattern: RegExp; remedy: string }>;

/** A token that is not a valid header value would be quoted in the HTTP client's error. */
export function token(source: string): z.ZodString {
  return z.string({ error: `give ${source}` }).regex(/^[!-~]+$/, `must be ${source}, in one piece`);
}

export function checkIds(
  forms: IdForms,
): (block: { chats?: string[]; approvers: string[] }, context: z.RefinementCtx) => void {
  return (block, context) => {
    for (const [key, kind] of [
      ["chats", "chat"],
      ["approvers", "user"],
    ] as const) {
      for (const [index, id] of (block[key] ?? []).entries()) {
        const { pattern, remedy } = forms[kind];
        // Only the whole config can tell whether such a name is in `people`.
        if (kind === "user" && PERSON_NAME.test(id)) continue;
        if (!pattern.test(id)) context.addIssue({ code: "custom", path: [key, index], message: remedy });
      }
    }
  };
}

/** An id becomes part of a URL or a call, so it is checked again where it is used. */
export function checkTarget(forms: IdForms, target: ChatTarget): void {
  const { pattern, remedy } = forms[target.kind];
  if (!pattern.test(target.id)) throw new ChannelError("refused", `${JSON.stringify(target.id)} ${remedy}.`);
}
