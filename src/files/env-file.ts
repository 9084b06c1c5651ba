import { SaysoError } from "../base/error.js";
import { NUL_PROBLEM, readTextFile } from "./text-file.js";

const ASSIGNMENT = /^(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(.*)$/;
const QUOTED = /^(?:"([^"]*)"|'([^']*)')\s*(?:#.*)?$/;

/**
 * Reads NAME=value lines. Node's parseEnv and dotenv will not do: both end an unquoted value at any `#`, which would cut
 * a secret short, and neither reports a line that it cannot read.
 */
export function readEnvFile(file: string): Map<string, string> {
  const variables = new Map<string, string>();
  for (const [index, raw] of (readTextFile(file, "config") ?? "").split(/\r\n?|\n/).entries()) {
    const line = raw.trim();
    if (line === "" || line.startsWith("#")) continue;
    const fail = (problem: string): SaysoError => new SaysoError("config_invalid", `${file}:${index + 1}: ${problem}`);
    if (line.includes("\0")) throw fail(NUL_PROBLEM);
    const [, name, value = ""] = ASSIGNMENT.exec(line) ?? [];
    if (!name) throw fail("expected NAME=value");
    const quoted = QUOTED.exec(value);
    if (!quoted && /^["'\u2018-\u201f]/.test(value)) throw fail(`${name}: use a pair of straight quotes, or none`);
    variables.set(name, quoted ? (quoted[1] ?? quoted[2] ?? "") : value.replace(/(^|\s+)#.*$/, ""));
  }
  return variables;
}
