import { Budget } from "./budget.js";

// Matched by following every state at once, because a backtracking matcher stalls on `*a*a*a*a*b`.

const ONE = -1;
const STAR = -2;
const GLOBSTAR = -3;
const SLASH = 47;
const DOT = 46;

export function escapeGlob(text: string): string {
  return text.replace(/[*?\\]/g, "\\$&");
}

export function unescapeGlob(glob: string): string {
  return glob.includes("\\") ? glob.replace(/\\(.)/gs, "$1") : glob;
}

/** The index of the first wildcard, or -1. */
export function firstWildcard(glob: string): number {
  for (let at = 0; at < glob.length; at++) {
    if (glob[at] === "\\") at++;
    else if (glob[at] === "*" || glob[at] === "?") return at;
  }
  return -1;
}

/** Splits a glob into the directory before its first wildcard and the rest, which is empty if it has none. */
export function splitGlob(glob: string): { fixed: string; rest: string } {
  const wildcard = firstWildcard(glob);
  if (wildcard < 0) return { fixed: unescapeGlob(glob), rest: "" };
  const slash = glob.lastIndexOf("/", wildcard);
  return { fixed: slash === 0 ? "/" : unescapeGlob(glob.slice(0, Math.max(slash, 0))), rest: glob.slice(slash + 1) };
}

function tokenize(glob: string): number[] {
  const tokens: number[] = [];
  for (let at = 0; at < glob.length; at++) {
    const char = glob[at];
    const last = tokens.at(-1);
    if (char === "*" && (last === STAR || last === GLOBSTAR)) tokens[tokens.length - 1] = GLOBSTAR;
    else if (char === "*") tokens.push(STAR);
    else if (char === "?") tokens.push(ONE);
    else tokens.push(glob.charCodeAt(char === "\\" && at + 1 < glob.length ? ++at : at));
  }
  return tokens;
}

/** `*` and `?` stop at a slash and `**` does not. Without `hidden`, a name's leading dot must be spelled out. */
export function matchGlob(glob: string, text: string, hidden: boolean, budget: Budget): boolean {
  if (glob === "**") return hidden || !(text.startsWith(".") || text.includes("/."));
  budget.spend(1 + (glob.length >> 5));
  const tokens = tokenize(glob);
  const startsName = (state: number): boolean => state === 0 || tokens[state - 1] === SLASH;
  const enter = (states: Set<number>, first: number): void => {
    let state = first;
    while (tokens[state] === GLOBSTAR && tokens[state + 1] === SLASH && startsName(state)) {
      states.add(state).add(state + 1);
      state += 2;
    }
    states.add(state);
    if (tokens[state] === STAR || tokens[state] === GLOBSTAR) states.add(state + 1);
  };
  let states = new Set<number>();
  enter(states, 0);
  for (let at = 0; at < text.length && states.size > 0; at++) {
    budget.spend(states.size / 8);
    const char = text.charCodeAt(at);
    const guarded = !hidden && char === DOT && (at === 0 || text.charCodeAt(at - 1) === SLASH);
    const next = new Set<number>();
    for (const state of states) {
      const token = tokens[state];
      if (guarded && !(token === DOT && startsName(state))) continue;
      if (token === char || (token === ONE && char !== SLASH)) enter(next, state + 1);
      else if (token === GLOBSTAR || (token === STAR && char !== SLASH)) next.add(state).add(state + 1);
    }
    states = next;
  }
  return states.has(tokens.length);
}

/** For names that are no paths, such as a branch's, where `*` takes slashes too. */
export function matchAcrossSlashes(glob: string, text: string): boolean {
  return matchGlob(glob.replaceAll("/", "\0"), text.replaceAll("/", "\0"), true, new Budget());
}

/**
 * Whether a rule's or a route's `machine` takes in this one. A CI run's name is compared part by part, as far as the glob goes, so
 * that no branch can be named to pass for a machine or a repository.
 */
export function namesMachine(glob: string, machine: string): boolean {
  const parts = machine.split(":");
  return glob.split(":").every((each, index) => index < parts.length && matchAcrossSlashes(each, parts[index] ?? ""));
}
