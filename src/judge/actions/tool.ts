import * as z from "zod";
import { findSecrets, maskText } from "../../base/secrets.js";
import { phrase } from "../../model/phrase.js";
import { maskContent } from "./content.js";
import { type ActionKind, type ActionOf, limited, omissible } from "./kind.js";

const MAX_DEPTH = 64;
/** Indenting more than this could multiply its size. */
const INDENTED_MAX_CHARS = 16_384;

function isShallow(value: unknown, levels = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}

/** `server/name`. A slash within either is escaped, so that no tool can pass for another server's. */
function fullName({ server, name }: ActionOf<"tool">): string {
  const parts = server === undefined ? [name] : [server, name];
  return parts.map((part) => part.replace(/[%/]/g, encodeURIComponent)).join("/");
}

/** Each text is masked before it is quoted, since an escape in front of a token would disguise it. */
function maskedValue(key: string, value: unknown): unknown {
  if (typeof value !== "string" && typeof value !== "number") return value;
  const name = key.slice(-64).replace(/[^\w-]/g, "_");
  const hasSecretName = findSecrets(`${name}=value\n${name}: value`).length > 0;
  if (hasSecretName && /^((bearer|basic|token) )?\S+$/i.test(String(value))) return "***";
  return typeof value === "string" ? maskContent(value) : value;
}

export const tool: ActionKind<ActionOf<"tool">> = {
  schema: z.strictObject({
    type: z.literal("tool"),
    server: omissible(limited(200)),
    name: limited(200),
    input: z
      .unknown()
      .refine((input) => isShallow(input), `is over the limit of ${MAX_DEPTH} levels of nesting`)
      .default({}),
  }),
  noun: "tool call",
  summary: (action) => `tool ${fullName(action)}`,
  deeds(action) {
    const name = fullName(action);
    // A tool's word that it only reads is not checked by anybody, so each counts as an unknown program does.
    const call = { kind: "tool", name, impact: "outward", does: phrase`calls ${name}` } as const;
    return { reaches: [call], guarded: JSON.stringify(action.input) };
  },
  display(action) {
    const indent = JSON.stringify(action.input).length > INDENTED_MAX_CHARS ? 0 : 2;
    const name = maskText(fullName(action));
    const text = `${name}\n${JSON.stringify(action.input, maskedValue, indent)}`;
    return { title: "🔧 Call", about: name, text, textName: "arguments" };
  },
};
