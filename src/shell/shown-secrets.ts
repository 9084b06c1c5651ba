// Which secret a run could print or send: a variable that looks like one, or a file that holds credentials.
import { isSilentTest } from "./conditions.js";
import type { Arg } from "./effect.js";
import type { Findings, Scope } from "./findings.js";
import type { Run } from "./run-effects.js";
import { realDirectories } from "./state.js";

const PRINTS_NO_WORD = /^(test|\[|export|unset|:|true|false)$/;

/** The credential or the secret-looking variable that a run is handed, if it is. `inCode` are paths in its inline code. */
export function secretShownBy(findings: Findings, scope: Scope, run: Run, inCode: Arg[] = []): string | undefined {
  const variable = valuesShownBy(scope, run).find((arg) => arg.unknown?.secret)?.unknown?.secret;
  if (variable !== undefined) return `$${variable}`;
  // The command that a wrapper runs is looked at in its turn.
  if (run.reading.inner || run.reading.code?.length || PRINTS_NO_WORD.test(run.located.name)) return undefined;
  return credentialReadBy(findings, scope, run, inCode);
}

function valuesShownBy({ state, input }: Scope, { located: { name }, args, reading }: Run): Arg[] {
  // The shell's error names a file that it cannot open.
  const file = input && "file" in input ? [input.file] : [];
  if (reading.inner || reading.code?.length) {
    const passedOn = new Set([reading.assigns ?? [], ...(reading.inner ?? [])].flat());
    return [...args.filter((arg) => !passedOn.has(arg)), ...file];
  }
  const isSilent = name === "test" || name === "[" ? isSilentTest(args) : PRINTS_NO_WORD.test(name);
  if (isSilent) return file;
  const printed = name === "printenv" ? args.flatMap(({ text }) => state.variables.get(text)?.value ?? []) : [];
  return [...args, ...printed, ...(input && "text" in input ? [input.text] : file)];
}

function credentialReadBy(
  findings: Findings,
  { state, input }: Scope,
  { args, reading }: Run,
  inCode: Arg[],
): string | undefined {
  const { credentials, analysis, disk } = findings;
  // What is only written is rated as a write. `sed -i` reads its file too, but prints none of it.
  const written = new Set(reading.writes?.map(({ path }) => path));
  const named = [
    ...(reading.rating?.paths ?? args).filter((arg) => !written.has(arg)),
    ...inCode,
    ...(input && "file" in input ? [input.file] : []),
  ];
  // A word that another part of the command prints could be any that it holds.
  const isHandedNames = named.some(({ unknown }) => unknown && !unknown.glob && !unknown.plain && !unknown.number);
  const words = isHandedNames ? [...named, ...analysis.mentions.flatMap((mention) => mention.args)] : named;
  for (const from of realDirectories(state)) {
    disk.budget.spend(4 * words.length);
    for (const arg of words) {
      const found = credentials.namedBy(arg, from);
      if (found) return found;
    }
    for (const arg of reading.scans && !reading.scans.namesOnly ? reading.scans.paths : []) {
      const found = credentials.below(disk.resolve(arg.text, from).path, !!reading.scans?.hidden);
      if (found) return found;
    }
  }
  return undefined;
}
