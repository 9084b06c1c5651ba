import { posix } from "node:path";
import { type Arg, phrase } from "./effect.js";
import type { Directory, Findings, Scope } from "./findings.js";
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

/** All the directories of both lists. Past the limit the command is opaque, and the first ones are kept. */
export function either(findings: Findings, scope: Scope, first: Directory[], second: Directory[]): Directory[] {
  if (first === second || second.length === 0) return first;
  findings.disk.budget.spend(first.length + second.length);
  const all = [...new Map([...first, ...second].map((directory) => [directory.logical, directory])).values()];
  if (all.length > MAX_DIRECTORIES) findings.opaque(scope, phrase`it could be in too many directories`);
  return all.slice(0, MAX_DIRECTORIES);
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
  if (target === undefined) return stay(scope);
  const reached = scope.directories.flatMap(({ logical, real }): Directory[] => {
    disk.budget.spend(2 + (logical.length + target.length) / 16);
    const onDisk = disk.resolve(target, real);
    const named = posix.resolve(logical, target);
    const byName = disk.resolve(named);
    if (!byName.certain || (physical && !onDisk.certain)) {
      findings.opaque(scope, phrase`where ${`cd ${target}`} leads cannot be told`);
    }
    const second = { logical: onDisk.path, real: onDisk.path };
    if (physical) return [second];
    const first = { logical: named, real: byName.path };
    return byName.path === onDisk.path ? [first] : [first, second];
  });
  return { ok: either(findings, scope, [], reached), failed: scope.directories };
}
