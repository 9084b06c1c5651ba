// Which secret a run could print or send: a variable that looks like one, or a file that holds credentials.
import type { Arg, Scan } from "../arg.js";
import type { Findings, Run, Scope } from "../findings.js";
import { isUnplaced, namedFiles, scansOf } from "../runs/reads.js";
import { isSilentTest } from "../syntax/conditions.js";
import { realDirectories } from "../syntax/state.js";
import type { Credential } from "./credentials.js";

const PRINTS_NO_WORD = /^(test|\[|export|unset|:|true|false)$/;

/** The credentials and secret-looking variables that a run is handed. `inCode` are paths in its inline code. */
export function secretsShownBy(findings: Findings, scope: Scope, run: Run, inCode: Arg[] = []): Credential[] {
  const variables = valuesShownBy(scope, run).flatMap(({ unknown }) => (unknown?.secret ? `$${unknown.secret}` : []));
  const { inner, code, files, scans } = run.reading;
  // The command that a wrapper runs is looked at in its turn.
  const readsNone = inner || code?.length || files === "lists" || files === "measures" || scans?.namesOnly;
  const credentials =
    readsNone || PRINTS_NO_WORD.test(run.located.name) ? [] : credentialsReadBy(findings, scope, run, inCode);
  const all = [...variables.map((name) => ({ path: name, place: name })), ...credentials];
  return [...new Map(all.map((one) => [one.path, one])).values()];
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

function credentialsReadBy(findings: Findings, scope: Scope, run: Run, inCode: Arg[]): Credential[] {
  const { credentials, analysis, disk } = findings;
  const { files, scans, seeks } = run.reading;
  const input = scope.input && "file" in scope.input ? [scope.input.file] : [];
  const named = namedFiles(run);
  // A word that another part of the command prints could be any that it holds.
  const isHandedNames = [...named, ...input].some((arg) => isUnplaced(arg) && !arg.unknown?.plain);
  const mentioned = isHandedNames ? analysis.mentions.flatMap((mention) => mention.args) : [];
  const found = realDirectories(scope.state).flatMap((from) => {
    disk.budget.spend(4 * (named.length + inCode.length + mentioned.length));
    return [
      ...named.map((arg) => credentials.namedBy(arg, from, files === "shows")),
      ...input.map((arg) => credentials.namedBy(arg, from, true)),
      ...[...inCode, ...mentioned].map((arg) => credentials.namedBy(arg, from, false)),
    ];
  });

  const own = scansOf(findings, scope, scans);
  const handed = files === "shows" ? named.flatMap((arg) => filesBehind(findings, scope, arg)) : [];
  // A search for some other word shows little of a credential that it happens to meet, and a copy shows nothing.
  const searched = seeks === "secrets" ? [...own, ...handed] : seeks ? [] : handed;
  found.push(...[...own, ...handed].map((scan) => credentials.pickedBy(scan)));
  if (!found.some(Boolean)) found.push(...searched.map((scan) => credentials.foundBy(scan)));
  return found.filter((credential) => credential !== undefined);
}

/** The files that a glob stands for, or a word that `find` and its like have printed. */
function filesBehind(findings: Findings, scope: Scope, arg: Arg): Scan[] {
  const { glob, guess, fresh, among = [] } = arg.unknown ?? {};
  // What `<(ls)` hands over is the names, and not the files.
  if (fresh) return [];
  if (glob !== undefined) return scansOf(findings, scope, { paths: [arg], hidden: false, depth: 1 });
  // In `"$dir/package.json"`, what was printed is not the file's name.
  return guess === undefined || guess.endsWith("*") ? among : [];
}
