import { distance } from "fastest-levenshtein";
import type { JSONPath } from "jsonc-parser";
import * as z from "zod";

export interface Problem {
  path: JSONPath;
  problem: string;
}

/** More of a key than this is no slip of the pen, and is slow to compare. */
const COMPARED_CHARS = 100;

const TYPES: Record<string, string> = {
  array: "a list in [ ]",
  object: "an object in { }",
  record: "an object in { }",
  string: "text in double quotes",
  boolean: "true or false",
  int: "a whole number",
};

/** Fails a refinement at this key. */
export function complain(context: z.RefinementCtx, path: PropertyKey[], message: string): void {
  context.addIssue({ code: "custom", path, message });
}

/** Puts a schema's complaints about `root` in plain words. They never quote a value, which could be a secret. */
export function explainIssues(
  issues: readonly z.core.$ZodIssue[],
  schema: z.ZodType,
  root: unknown,
  base: JSONPath = [],
): Problem[] {
  return issues.flatMap((issue): Problem[] => {
    const path = [...base, ...(issue.path as JSONPath)];
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({ path: [...path, key], problem: unknownKey(key, path, schema, root) }));
    }
    if (issue.code !== "custom" && valueAt(root, path) === undefined) return [{ path, problem: "is missing" }];
    if (issue.code === "invalid_union") {
      // The branch of the right type with the fewest complaints is the one that was meant.
      const meant = issue.errors
        .filter((branch) => !branch.some((inner) => inner.code === "invalid_type" && inner.path.length === 0))
        .sort((a, b) => a.length - b.length)[0];
      if (meant) return explainIssues(meant, schema, root, path);
    }
    if (issue.code === "invalid_type" && issue.message.startsWith("Invalid input")) {
      return [{ path, problem: `must be ${TYPES[issue.expected] ?? `a ${issue.expected}`}` }];
    }
    if (issue.code === "invalid_value" && issue.message.startsWith("Invalid")) {
      const quotes = typeof issue.values[0] !== typeof valueAt(root, path) && typeof issue.values[0] !== "string";
      const values = issue.values.map((value) => JSON.stringify(value)).join(" or ");
      return [{ path, problem: `must be ${values}${quotes ? ", without quotes" : ""}` }];
    }
    if (issue.code === "too_small" && issue.minimum === 1 && issue.message.startsWith("Too small")) {
      return [{ path, problem: issue.origin === "number" ? "must be 1 or more" : "is empty" }];
    }
    return [{ path, problem: issue.message }];
  });
}

function valueAt(root: unknown, path: JSONPath): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], root);
}

function unknownKey(key: string, path: JSONPath, schema: z.ZodType, root: unknown): string {
  const known = keysAt(schema, path);
  const typed = key.slice(0, COMPARED_CHARS).trim().toLowerCase();
  const ranked = known.map((name) => ({ name, edits: distance(typed, name.toLowerCase()) }));
  const nearest = ranked.sort((a, b) => a.edits - b.edits)[0];
  if (nearest && nearest.edits <= Math.max(2, typed.length / 3)) return `unknown key; did you mean "${nearest.name}"?`;
  // A block one level too high is the commonest slip.
  const value = valueAt(root, [...path, key]);
  const inner = typeof value === "object" && value !== null && !Array.isArray(value) ? Object.keys(value) : [];
  const home = known.find((name) => {
    const accepted = keysAt(schema, [...path, name, key]);
    return keysAt(schema, [...path, name]).includes(key) || inner.some((innerKey) => accepted.includes(innerKey));
  });
  return `unknown key; ${home ? `does it belong inside "${home}"?` : `the keys here are ${known.join(", ")}`}`;
}

function keysAt(schema: z.core.$ZodType, path: JSONPath): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodPipe) return [...keysAt(schema.in, path), ...keysAt(schema.out, path)];
  if (schema instanceof z.ZodUnion) return [...new Set(schema.options.flatMap((option) => keysAt(option, path)))];
  if (schema instanceof z.ZodArray) return typeof step === "number" ? keysAt(schema.element, rest) : [];
  if (schema instanceof z.ZodRecord) return step === undefined ? [] : keysAt(schema.valueType, rest);
  if (schema instanceof z.ZodObject) {
    if (step === undefined) return Object.keys(schema.shape);
    return Object.hasOwn(schema.shape, step) ? keysAt(schema.shape[step], rest) : [];
  }
  const { def } = schema._zod;
  return "innerType" in def ? keysAt(def.innerType as z.core.$ZodType, path) : [];
}
