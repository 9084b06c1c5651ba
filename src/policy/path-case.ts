// A Mac's disk takes `~/.SSH` for `~/.ssh`, and one spelling of an accent for the other. So do deny and ask rules there.
import type { Analysis, Call, Target } from "../shell/effect.js";
import type { Access } from "./access-rules.js";
import type { PathPattern, ResolvedRule } from "./resolved-rule.js";

export const foldPath = (path: string): string => path.normalize("NFC").toLowerCase();

const foldIfAny = (path: string | undefined): string | undefined => path && foldPath(path);

/** Only a target that starts with a slash or a wildcard can be a path. */
const foldTarget = (name: string | undefined): string | undefined =>
  /^[/*]/.test(name ?? "") ? foldIfAny(name) : name;

function foldPattern({ fixed, real, rest }: PathPattern): PathPattern {
  return { fixed: foldPath(fixed), real: foldPath(real), rest: foldPath(rest) };
}

export function foldRule(rule: ResolvedRule): ResolvedRule {
  switch (rule.kind) {
    case "writes":
    case "reads":
      return { ...rule, place: foldPattern(rule.place) };
    case "program":
      return {
        ...rule,
        pattern: foldIfAny(rule.pattern),
        place: rule.place && foldPattern(rule.place),
        script: foldIfAny(rule.script),
        target: foldTarget(rule.target),
      };
    case "impact":
      return { ...rule, target: foldTarget(rule.target) };
    case "command":
      return { ...rule, cwd: foldIfAny(rule.cwd) };
    default:
      return rule;
  }
}

function foldCall(call: Call): Call {
  const bothWays = (target: Target): Target[] => [target, { ...target, name: foldIfAny(target.name) }];
  return {
    ...call,
    path: foldIfAny(call.path),
    script: foldIfAny(call.script),
    targets: call.targets?.flatMap(bothWays),
  };
}

export function foldAnalysis(analysis: Analysis): Analysis {
  return {
    ...analysis,
    calls: analysis.calls.map(foldCall),
    changes: analysis.changes.map((change) => ({ ...change, path: foldPath(change.path) })),
  };
}

export function foldAccess(access: Access): Access {
  return access.kind === "reads" ? { ...access, name: foldPath(access.name), glob: foldIfAny(access.glob) } : access;
}
