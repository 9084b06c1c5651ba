// In a credential file every value is a secret, whatever its name and shape.

import { nameOf } from "../../paths/disk.js";
import { Projects } from "../../paths/projects.js";
import { literal } from "../../shell/arg.js";
import { Credentials } from "../../shell/secrets/credentials.js";
import type { DiffLine } from "./content.js";
import type { Site } from "./kind.js";
import { spellingsOf } from "./paths.js";

/** `NAME=`, `export NAME=`, `name: ` or `"name": `, also behind a comment's sign, and then a value. */
const ASSIGNMENT =
  /^(\s*(?:[#;]\s*|- )?(?:export\s+)?(?:[\w.@/:-]{1,100}\s*=(?!=)\s*|["']?[\w.-]{1,100}["']?\s*:(?:\s+|$|(?=["']))))(.*)$/s;
/** A blank line, a bracket, a section's name, or the line around a key. */
const STRUCTURE = /^[\s{}[\],]*$|^\s*\[[\w ."-]+\]\s*$|^-----(BEGIN|END) [A-Z ]+-----\s*$/;
/** These are run as code, so what they would run must be seen. */
const IS_CODE = /^\.envrc|\.(sh|php)$/;
/** A shell that sources the file runs these. */
const SUBSTITUTES = /\$\(|`/;
/** In these, a line says where to connect or who may, and an approver needs to read it. */
const HOLDS_NO_VALUES = /\.pub$|^(authorized_keys|known_hosts)$/;

function maskLine(line: string, isCode: boolean): string {
  if (STRUCTURE.test(line) || SUBSTITUTES.test(line)) return line;
  const [, start, value = ""] = ASSIGNMENT.exec(line) ?? [];
  if (start === undefined) return isCode || /^\s*#\s/.test(line) ? line : line.replace(/\S.*/s, "***");
  // The last line of a key ends in `=`, as an empty variable does.
  if (STRUCTURE.test(value))
    return /=\s*$/.test(start) && !/^[\s#]*(export\s+)?[A-Z_][A-Z\d_]*\s*=/.test(start) ? "***" : line;
  return isCode && /[;&|<>]|^[^"']*\s/.test(value.trim()) ? line : `${start}***`;
}

/** The lines of a change to this file, with every value masked if it is a credential. */
export function maskIfCredential(path: string, lines: DiffLine[], site: Site): DiffLine[] {
  const { disk, cwd } = site;
  const credentials = new Credentials(disk, new Projects(disk, disk.resolve(cwd).path));
  const name = nameOf(path);
  const isCredential = spellingsOf(path, site).some((spelling) => credentials.namedBy(literal(spelling), "/", true));
  if (!isCredential || HOLDS_NO_VALUES.test(name) || path.endsWith(".ssh/config")) return lines;
  return lines.map(({ sign, text }) => ({ sign, text: maskLine(text, IS_CODE.test(name)) }));
}
