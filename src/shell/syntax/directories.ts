import { posix } from "node:path";
import { phrase } from "../../model/phrase.js";
import { type Arg, isAsGoodAsKnown, likelyValue } from "../arg.js";
import type { Findings, Scope } from "../findings.js";
import { type Directory, eitherWay, type Flow, lose, withDirectories } from "./state.js";

/** Where `cd` leads. Bash takes `..` by name and, if that fails, on the disk, so both are kept. */
export function changeDirectory(findings: Findings, scope: Scope, args: Arg[]): Flow {
  const { disk } = findings;
  const { state } = scope;
  const physical = args[0]?.text === "-P";
  const [operand, extra] = /^(-[LP]|--)$/.test(args[0]?.text ?? "") ? args.slice(1) : args;
  const target = operand ? likelyValue(operand) : disk.host.home;
  const isOdd =
    extra !== undefined || (operand !== undefined && (!isAsGoodAsKnown(operand) || /^[-+]/.test(operand.text)));
  const doubt = (): void => findings.opaque(scope, phrase`where ${`cd ${operand?.text ?? ""}`} leads cannot be told`);
  if (isOdd) doubt();
  if (target === undefined) return eitherWay(lose(state));

  let lost = isOdd || findings.misled || (state.lost && !target.startsWith("/"));
  const reached: Directory[] = [];
  for (const { logical, real } of state.directories) {
    disk.budget.spend(2 + (logical.length + target.length) / 16);
    const onDisk = disk.resolve(target, real);
    const named = posix.resolve(logical, target);
    const byName = disk.resolve(named);
    const viaNewLink = findings.passesNewLink(target, real) || findings.passesNewLink(named, real);
    if (!byName.certain || (physical && !onDisk.certain) || viaNewLink) {
      doubt();
      lost = true;
    }
    if (!physical) reached.push({ logical: named, real: byName.path });
    if (physical || byName.path !== onDisk.path) reached.push({ logical: onDisk.path, real: onDisk.path });
  }
  return { ok: withDirectories({ ...state, lost }, reached), failed: state };
}
