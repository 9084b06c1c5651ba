import { resolve } from "node:path";
import * as z from "zod";
import { SaysoError } from "../../src/base/error.js";
import { parseDocument } from "../../src/files/jsonc.js";
import { claudeCode } from "./claude-code/format.js";
import { codex } from "./codex/format.js";
import type { Format, ImportFile } from "./conversion.js";
import { cursor } from "./cursor.js";
import { gemini } from "./gemini/format.js";
import { openclaw } from "./openclaw.js";
import { opencode } from "./opencode/format.js";

export const FORMATS: readonly Format[] = [claudeCode, codex, gemini, cursor, opencode, openclaw];

const NAMES = FORMATS.map(({ name }) => name).join(", ");

export function formatNamed(name: string): Format {
  const format = FORMATS.find((known) => known.name === name);
  if (format) return format;
  throw new SaysoError("usage", `--format: choose among ${NAMES}`);
}

/** Tells a file's format by its path, or else by what it holds. It never guesses between two. */
export function formatOf(source: ImportFile): Format {
  const { file, text } = source;
  const plain =
    FORMATS.find(({ ownsPath }) => ownsPath?.(resolve(file))) ?? FORMATS.find(({ fitsText }) => fitsText?.(text));
  if (plain) return plain;
  const unknown = new SaysoError("import_invalid", `${file} holds no rules in a format that sayso knows: ${NAMES}`);
  if (file.endsWith(".toml")) throw unknown;
  const root = parseDocument({ ...source, kind: "import", plainKeys: true }, z.looseObject({}));
  const [format, other] = FORMATS.filter(({ fitsJson }) => fitsJson?.(root, file));
  if (!format) throw unknown;
  if (!other) return format;
  const remedy = `say which with --format ${format.name} or --format ${other.name}`;
  throw new SaysoError("usage", `${file} could be ${format.title} or ${other.title}`, remedy);
}
