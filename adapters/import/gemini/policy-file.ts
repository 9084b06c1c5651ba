import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { explainIssues } from "../../../src/files/issues.js";
import { type ImportFile, lineError, strayCharacter } from "../conversion.js";

const text = z.string().min(1);
const texts = z.union([text, z.array(text)], "must be text, or a list of texts");
const PRIORITY = "must be from 0 to 999";

const rule = z.looseObject({
  toolName: texts,
  decision: z.enum(["allow", "ask_user", "deny"]),
  priority: z.int().min(0, PRIORITY).max(999, PRIORITY),
  mcpName: text.optional(),
  subagent: text.optional(),
  commandPrefix: texts.optional(),
  commandRegex: z.string().optional(),
  argsPattern: z.string().optional(),
  modes: z.array(z.enum(["default", "autoEdit", "yolo", "plan"])).optional(),
  interactive: z.boolean().optional(),
  toolAnnotations: z.record(z.string(), z.unknown()).optional(),
  denyMessage: z.string().optional(),
  deny_message: z.string().optional(),
});
const schema = z.strictObject({ rule: z.array(rule).optional(), safety_checker: z.array(z.unknown()).optional() });

export type GeminiRule = z.infer<typeof rule>;

/** A key that Gemini CLI passes over. Its author may have taken it for a limit. */
export function unknownKey(given: GeminiRule): string | undefined {
  const widens = /^allow_?(redirection|command_?substitution)$/i;
  const isNote = /^(name|description|comment)$/;
  return Object.keys(given).find((key) => !(key in rule.shape) && !widens.test(key) && !isNote.test(key));
}

export function readPolicyFile({ file, text }: ImportFile): z.infer<typeof schema> {
  const lines = text.split(/\r\n?|\n/);
  const root = parseToml(file, lines);
  const result = schema.safeParse(root);
  if (result.success) return result.data;
  const [{ path, problem } = { path: [], problem: "" }] = explainIssues(result.error.issues, schema, root);
  const key = String(path[2] ?? path[0]);
  throw lineError(file, lineOf(lines, path[1], key), `${key}: ${problem}`);
}

function parseToml(file: string, lines: string[]): unknown {
  try {
    return parse(lines.join("\n"));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which could hold a secret.
    const [cause = ""] = error.message.replace("Invalid TOML document: ", "").split("\n");
    const stray = strayCharacter(lines[error.line - 1]?.slice(error.column - 1) ?? "");
    throw lineError(file, `${error.line}:${error.column}`, stray ?? `this is not TOML: ${cause}`);
  }
}

/** The parser keeps no places, so this finds the line of a rule's key, or else of its heading. */
function lineOf(lines: string[], ruleIndex: unknown, key: string): number {
  const headings = lines.flatMap((line, at) => (/^\s*\[\[\s*rule\s*\]\]/.test(line) ? [at] : []));
  const [start = 0, end = lines.length] = typeof ruleIndex === "number" ? headings.slice(ruleIndex) : [];
  const within = lines.slice(start, end).findIndex((line) => /[\w-]+/.exec(line.split("#")[0] ?? "")?.[0] === key);
  return start + Math.max(within, 0) + 1;
}
