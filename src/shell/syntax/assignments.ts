import { findSecrets } from "../../base/secrets.js";
import { phrase } from "../../model/phrase.js";
import { type Arg, anyValue, knownPart, literal } from "../arg.js";
import type { Findings, Scope } from "../findings.js";
import { assign, type State } from "./state.js";
import { cannotBeSet, isHarmless, isUsuallyExported, MISLEADING } from "./variables.js";

/** A variable that a builtin or a wrapper sets. With no value it is only exported. */
export interface Assignment {
  name: string;
  value?: Arg;
  exports?: boolean;
}

/** Splits the word `NAME=value` or `NAME`. Undefined if its name cannot be read. */
export function toAssignment(arg: Arg): Assignment | undefined {
  const [start, name, equals] = /^([A-Za-z_]\w*)(=|$)/.exec(knownPart(arg)) ?? [];
  if (!start || !name) return undefined;
  if (!arg.unknown) return { name, value: equals ? literal(arg.text.slice(start.length)) : undefined };
  if (!equals || arg.unknown.many) return undefined;
  const { prefix, guess, secret, fresh } = arg.unknown;
  const known = { prefix: prefix.slice(start.length), guess: guess?.slice(start.length), secret, fresh };
  return { name, value: anyValue(arg.text.slice(start.length), known) };
}

/** The state after an assignment. */
export function setVariable(findings: Findings, scope: Scope, { name, value: given, exports }: Assignment): State {
  const value = given ?? scope.state.variables.get(name)?.value ?? anyValue(`$${name}`);
  findings.disk.budget.spend(1 + scope.state.variables.size / 4);
  findings.analysis.assigned.add(name);
  if (cannotBeSet(name, value) || !/^[A-Za-z_]\w*$/.test(name)) {
    findings.opaque(scope, phrase`it sets ${name}, which changes how commands run`);
    findings.misled ||= MISLEADING.test(name);
    findings.variablesInDoubt ||= name === "IFS";
  }
  const isExported = (exports || isUsuallyExported(name)) && name !== findings.ownVariable;
  return assign(scope.state, name, withoutSecret(name, value), isExported);
}

/** A secret that is masked in the command must not show in the words that are made from it. Of a URL, the host is kept. */
function withoutSecret(name: string, value: Arg): Arg {
  if (value.unknown || findSecrets(`${name}=${value.text}`).length === 0) return value;
  const [, scheme, host] = /^(\w[\w+]*:\/\/)(?:[^/]*@)?([\w.:-]+)(?:\/|$)/.exec(value.text) ?? [];
  return anyValue(`$${name}`, { prefix: scheme ? `${scheme}${host}/` : "" });
}

/** What the command adds to a program's environment, harmless variables aside. */
export function environmentOf({ variables }: State): Map<string, Arg> {
  const env = new Map<string, Arg>();
  for (const [name, { value, exported }] of variables) if (exported && !isHarmless(name, value)) env.set(name, value);
  return env;
}

/** The state in which a new shell starts. */
export function forChildShell(state: State): State {
  return { ...state, variables: new Map([...state.variables].filter(([, { exported }]) => exported)) };
}
