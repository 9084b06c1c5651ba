import { posix } from "node:path";
import { phrase } from "../model/phrase.js";
import type { Arg } from "./effect.js";
import { type Directory, type Findings, isLost, type Scope, UNKNOWN_DIRECTORY, withUnknown } from "./findings.js";
import { likelyValue } from "./word.js";

const MAX_DIRECTORIES = 32;

/** Where the shell may be after a part of a command, by whether that part succeeded. */
export interface Flow {
  ok: Directory[];
  failed: Directory[];
}

export function stay({ directories }: Scope): Flow {
  return { ok: directories, failed: directories };
}

/** After code that may have gone anywhere. */
export function getLost({ directories }: Scope): Flow {
  return { ok: withUnknown(directories), failed: withUnknown(directories) };
}

/** All the directories of both lists. Past the limit the command is opaque, and the first ones are kept. */
export function either(findings: Findings, scope: Scope, first: Directory[], second: Directory[]): Directory[] {
  if (first === second || second.length === 0) return first;
  findings.disk.budget.spend(first.length + second.length);
  const all = [...new Map([...first, ...second].map((directory) => [directory.logical, directory])).values()];
  if (all.length <= MAX_DIRECTORIES) return all;
  findings.opaque(scope, phrase`it could be in too many directories`);
  return withUnknown(all.slice(0, MAX_DIRECTORIES - 1));
}

/** Where `cd` leads. Bash takes `..` by name and, if that fails, on the disk, so both are kept. */
export function changeDirectory(findings: Findings, scope: Scope, args: Arg[]): Flow {
  const { disk } = findings;
  const physical = args[0]?.text === "-P";
  const operands = /^(-[LP]|--)$/.test(args[0]?.text ?? "") ? args.slice(1) : args;
  const [operand, extra] = operands;
  const target = operand ? likelyValue(operand) : disk.host.home;
  const odd = extra ?? (operand?.unknown || /^[-+]/.test(operand?.text ?? "") ? operand : undefined);
  if (odd) findings.opaque(scope, phrase`where ${`cd ${odd.text}`} leads cannot be told`);
  if (target === undefined) return getLost(scope);
  let lost = !!odd || findings.misled || (isLost(scope) && !target.startsWith("/"));
  const known = scope.directories.filter((directory) => directory !== UNKNOWN_DIRECTORY);
  const reached = known.flatMap(({ logical, real }): Directory[] => {
    disk.budget.spend(2 + (logical.length + target.length) / 16);
    const onDisk = disk.resolve(target, real);
    const named = posix.resolve(logical, target);
    const byName = disk.resolve(named);
    if (!byName.certain || (physical && !onDisk.certain)) {
      findings.opaque(scope, phrase`where ${`cd ${target}`} leads cannot be told`);
      lost = true;
    }
    lost ||= findings.passesNewLink(target, real) || findings.passesNewLink(named, real);
    const second = { logical: onDisk.path, real: onDisk.path };
    if (physical) return [second];
    const first = { logical: named, real: byName.path };
    return byName.path === onDisk.path ? [first] : [first, second];
  });
  return { ok: either(findings, scope, [], lost ? withUnknown(reached) : reached), failed: scope.directories };
}
