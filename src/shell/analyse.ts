import type { Disk } from "./disk.js";
import { type Analysis, phrase } from "./effect.js";

export interface Invocation {
  command: string;
  cwd: string;
  path: string;
}

export function analyse(_invocation: Invocation, _disk: Disk, _variables: Record<string, string> = {}): Analysis {
  const effects = [{ kind: "opaque" as const, why: phrase`it is not understood` }];
  const seen = { calls: [], changes: [], mentions: [], scripts: new Set<string>() };
  return { effects, ...seen, blindRun: true, blindWrite: true, grantable: "command" };
}
