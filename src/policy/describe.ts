import { endpointHost, isLoopback } from "../base/endpoint.js";
import { maskText } from "../base/secrets.js";
import { graver, IMPACTS, type Impact, isGraver } from "../model/impact.js";
import { type Phrase, phrase, phraseText } from "../model/phrase.js";
import type { ListName, Rule } from "../model/rule.js";
import { quorumOf, quorumsText } from "../model/votes.js";
import { childOf, nameOf } from "../paths/disk.js";
import { splitGlob } from "../paths/glob.js";
import type { Effect, RunEffect, WriteEffect } from "../shell/effect.js";
import type { Access } from "./access-rules.js";
import { SEARCH_HOST, splitHostRule } from "./host.js";
import { type ImpactRule, type ProgramRule, parseRule } from "./rule.js";
import { joinWords } from "./shorthand.js";

const MAX_LITERAL_LENGTH = 80;
const USUAL_PLACE = /^\/(usr\/(local\/)?|opt\/homebrew\/)?(s?bin|lib|libexec|Cellar|share)\//;

/** The start of a text from a command, on one line and without its secrets. */
export function excerpt(text: string): string {
  const line = maskText(text).replace(/\s+/g, " ").trim();
  return line.length > MAX_LITERAL_LENGTH ? `${line.slice(0, MAX_LITERAL_LENGTH - 1).toWellFormed()}…` : line;
}

/** The phrase with each literal part cut to an excerpt. */
export function brief(words: Phrase): Phrase {
  return words.map((part) => (part.literal ? { text: excerpt(part.text), literal: true } : part));
}

function describeProgram(rule: ProgramRule, list: ListName, where = describeReach(rule, list)): Phrase {
  const { fixed, rest } = splitGlob(rule.pattern ?? "");
  const words = joinWords([...(rule.script ? [rule.script] : []), ...rule.args]);
  // A grant's name says enough for a system program. For any other, the path matters too.
  const usual = USUAL_PLACE.test(fixed) || fixed === rule.name;
  const byName = rule.name !== undefined && !rest && (usual || words !== "" || nameOf(fixed) !== rule.name);
  const call = [byName ? rule.name : rest ? rule.pattern : fixed, words].filter(Boolean).join(" ");
  const variables = Object.entries(rule.env ?? {}).map(([name, value]) => `${name}=${joinWords([value])}`);
  const place = byName && !usual ? phrase` (${fixed})` : [];
  const head = phrase`${[...variables, call].join(" ")}${place}`;
  if (rule.argPattern !== undefined) return phrase`${head} with arguments that match ${rule.argPattern}${where}`;
  if (rule.exact) {
    const exactly = rule.args.length > 0 ? phrase`exactly ${head}` : phrase`${head} with no arguments`;
    return phrase`${exactly}${describeSetting(rule)}${where}`;
  }
  const required = [...new Set([...(rule.with ?? []), ...(rule.requires === undefined ? [] : [rule.requires])])];
  const others = rule.options?.filter((option) => !required.some((word) => `${word} `.startsWith(`${option} `)));
  const free = !others
    ? phrase`any arguments`
    : others.length > 0
      ? phrase`no options but ${joined(others)} and harmless ones`
      : phrase`only harmless options`;
  return phrase`${head} with ${required.length > 0 ? phrase`${joined(required)} and ` : []}${free}${where}`;
}

function describeReach(rule: ProgramRule, list: ListName): Phrase {
  const directory = rule.within === undefined ? phrase`any directory` : phrase`${rule.within} or below`;
  return list === "allowlist" ? phrase`${describeLimits(rule, list)}, in ${directory}` : describeLimits(rule, list);
}

function joined(texts: string[]): Phrase {
  return texts.flatMap((text, index) => (index > 0 ? phrase`, ${text}` : phrase`${text}`));
}

function describeSetting({ with: words = [] }: Pick<Rule, "with">): Phrase {
  return words.length > 0 ? phrase` (${joined(words)})` : [];
}

const AT_MOST: Record<Impact, string> = {
  look: "only looks",
  work: "stays within its project",
  outward: "destroys nothing",
  destroy: "does anything at all",
};
const AT_LEAST: Record<Impact, string> = {
  look: "does anything at all",
  work: "changes something",
  outward: "reaches outside its project",
  destroy: "destroys something",
};

function describeLimits({ impact, target }: Pick<Rule, "impact" | "target">, list: ListName): Phrase {
  const on = target === undefined ? [] : phrase`, on ${target}`;
  if (impact === undefined) return on;
  const limit = list === "allowlist" ? `while it ${AT_MOST[impact]}` : `when it ${AT_LEAST[impact]}`;
  return phrase`${on}, ${[{ text: limit }]}`;
}

function describeImpact({ impact, target, within }: ImpactRule, list: ListName): Phrase {
  const on = target === undefined ? [] : phrase`, on ${target}`;
  if (list !== "allowlist") return phrase`any command that ${[{ text: AT_LEAST[impact] }]}${on}`;
  if (impact === "work" && within !== undefined && target === undefined) {
    return phrase`all work in the project ${within}: running its code, and writing and deleting its files`;
  }
  return phrase`any command that ${[{ text: AT_MOST[impact] }]}${on}${within === undefined ? [] : phrase`, in ${within} or below`}`;
}

/** What a rule matches and the votes that it wants, leaving out its session and expiry. */
export function describeRule(rule: Rule, list: ListName): Phrase {
  return [...describeMatch(rule, list), ...describeSide(rule), ...describeVotes(rule)];
}

export function describeSide({ confined }: Rule): Phrase {
  if (confined === undefined) return [];
  return confined ? phrase`, only confined` : phrase`, unconfined`;
}

function describeVotes(rule: Rule): Phrase {
  const quorum = quorumOf(rule);
  return quorum ? [{ text: `, needing ${quorumsText([quorum])}` }] : [];
}

function describeMatch(rule: Rule, list: ListName): Phrase {
  const parsed = parseRule(rule, list);
  switch (parsed.kind) {
    case "program":
      return describeProgram(parsed, list);
    case "impact":
      return describeImpact(parsed, list);
    case "writes": {
      const { fixed, rest } = splitGlob(parsed.glob);
      return rest === "**" && fixed ? phrase`writes under ${fixed}` : phrase`writes to ${rest ? parsed.glob : fixed}`;
    }
    case "reads": {
      const { fixed, rest } = splitGlob(parsed.glob);
      return rest === "**" && fixed ? phrase`reads under ${fixed}` : phrase`reads of ${rest ? parsed.glob : fixed}`;
    }
    case "host":
      if (parsed.glob === SEARCH_HOST) return phrase`web searches`;
      return splitHostRule(parsed.glob).port
        ? phrase`connections to ${parsed.glob}`
        : phrase`fetches from ${parsed.glob}`;
    case "tool":
      return phrase`the tool ${parsed.glob} with any arguments`;
    case "command":
      return phrase`this exact command${parsed.cwd ? phrase` in this directory` : []}${describeSetting(rule)}`;
    case "trust":
      return phrase`everything that no deny or ask rule stops`;
    case "foreign":
      return phrase`${parsed.pattern}, generated by OpenClaw, which never matches`;
  }
}

/** What a card offers to grant. Nobody should have to guess that writing includes deleting. */
export function describeGrant(rule: Rule): Phrase {
  const deleting = parseRule(rule, "allowlist").kind === "writes" ? phrase`, deleting too` : [];
  return [...describeMatch(rule, "allowlist"), ...deleting, ...describeWebPorts(rule), ...describeSide(rule)];
}

const AT_MOST_IN_SHORT: Record<Impact, Phrase> = {
  look: phrase`, only to look`,
  work: phrase`, for local work`,
  outward: phrase`, destroying nothing`,
  destroy: phrase`, even to destroy`,
};

/** All that `describeGrant` says but the side of confinement, in fewer words. */
export function describeGrantInShort(rule: Rule): Phrase {
  const parsed = parseRule(rule, "allowlist");
  if (parsed.kind !== "program") return describeGrant({ ...rule, confined: undefined });
  const { impact, target, within } = parsed;
  const limit = impact === undefined ? [] : AT_MOST_IN_SHORT[impact];
  const place = within === undefined ? phrase`anywhere` : phrase`under ${within}`;
  return describeProgram(parsed, "allowlist", phrase`${describeLimits({ target }, "allowlist")}${limit}, ${place}`);
}

/** What a grant for a host covers besides fetches. */
function describeWebPorts({ host = SEARCH_HOST }: Rule): Phrase {
  if (host === SEARCH_HOST || splitHostRule(host).port || isLoopback(endpointHost(host) ?? host)) return [];
  return phrase`, and confined commands' connections to it on ports 80 and 443`;
}

export const isAccess = (effect: Effect | Access): effect is Access =>
  effect.kind === "reads" || effect.kind === "host" || effect.kind === "tool";

function describeAccess({ kind, name, glob, written, connection, port }: Access): Phrase {
  if (connection) return phrase`a connection to ${maskText(`${name}:${port}`)}`;
  if (written !== undefined) return brief(phrase`a read of ${written}, which could be any file`);
  if (kind === "reads") return phrase`a read of ${maskText(glob ? childOf(name, glob) : name)}`;
  if (kind === "tool") return phrase`the tool ${maskText(name)}`;
  return name === SEARCH_HOST ? phrase`a web search` : phrase`a fetch from ${maskText(name)}`;
}

/** An effect in a few words, with secrets masked. */
export function describeEffect(effect: Effect | Access): Phrase {
  if (isAccess(effect)) return describeAccess(effect);
  if (effect.kind === "opaque") return brief(effect.does);
  if (effect.kind === "write" && effect.spread) return phrase`a change to the files in ${maskText(effect.path)}`;
  if (effect.kind === "write") return phrase`a write to ${maskText(effect.path)}`;
  const program = effect.onPath ? effect.name : (effect.location ?? effect.name);
  const args = effect.args.map((arg) => (arg.unknown ? arg.text : joinWords([arg.text])));
  return brief(phrase`${[program, ...args].join(" ")}`);
}

/** Why a deny or ask rule stops a command, with the rule's own reason. */
export function describeStop(rule: Rule, list: ListName, surely: boolean): Phrase {
  const call = [rule.pattern, rule.script, joinWords(rule.args ?? [])].filter(Boolean).join(" ");
  const what = brief(
    call && rule.argPattern === undefined ? phrase`${call}${describeLimits(rule, list)}` : describeMatch(rule, list),
  );
  const kind = list === "denylist" ? phrase`a deny rule` : phrase`an ask rule`;
  const reason = rule.reason ? phrase`: ${maskText(rule.reason)}` : [];
  return surely ? phrase`${kind} matches ${what}${reason}` : phrase`${kind} for ${what} could match${reason}`;
}

/** Which effects no rule covers: the first few, each only as far as a rule would name it. */
export function describeMiss(missing: (RunEffect | WriteEffect | Access)[]): Phrase {
  const lost = missing.find((effect) => effect.kind === "run" && !effect.onPath && effect.path === undefined);
  if (lost?.kind === "run") return brief(phrase`${lost.name} is not on PATH`);
  const named = missing.slice(0, 50).map((effect) => {
    if (effect.kind !== "run" || effect.width === "exact") return describeEffect(effect);
    const script = effect.args.slice(0, effect.args.length - effect.words.length);
    return describeEffect({
      ...effect,
      args: effect.width === "script" ? script : effect.words.slice(0, effect.width),
    });
  });
  const [first = [], second, ...others] = new Map(named.map((one) => [phraseText(one), one])).values();
  if (!second) return phrase`no rule covers ${first}`;
  if (others.length === 0) return phrase`no rule covers ${first} or ${second}`;
  return phrase`no rule covers ${first}, ${second} and more`;
}

const MAX_DEEDS = 3;

/** Leaves out a run whose deed is told again by its writes, which also say where each file is and how grave that is. */
function withoutRepeats(effects: (Effect | Access)[]): (Effect | Access)[] {
  const written = new Map<string, Impact>();
  for (const effect of effects) {
    if (effect.kind !== "write") continue;
    const name = nameOf(effect.path);
    written.set(name, graver(effect.impact, written.get(name) ?? "look"));
  }
  const hasRuns = effects.some((effect) => effect.kind === "run");
  return effects.filter((effect) => {
    // A command's read is told by the run that does it.
    if (effect.kind === "reads") return !hasRuns;
    if (effect.kind !== "run" || !effect.onlyWrites) return true;
    const files = effect.args.filter(({ text }) => !text.startsWith("-"));
    const isTold = ({ text, unknown }: RunEffect["args"][number]): boolean =>
      !unknown && !isGraver(effect.impact, written.get(nameOf(text.replace(/\/+$/, ""))) ?? "look");
    return files.length === 0 || !files.every(isTold);
  });
}

/** What the effects do, gravest first: "pushes to `origin`; writes `log.txt`". Looks are told only if that is all. */
export function describeDeeds(effects: (Effect | Access)[]): Phrase {
  const sorted = withoutRepeats(effects).toSorted((a, b) => IMPACTS.indexOf(b.impact) - IMPACTS.indexOf(a.impact));
  const told = sorted.filter(
    (effect) => effect.kind !== "opaque" && (effect.impact !== "look" || sorted[0]?.impact === "look"),
  );
  const deeds = [...new Map(told.slice(0, 50).map(({ does }) => [phraseText(does), brief(does)])).values()];
  const shown = deeds.slice(0, MAX_DEEDS);
  if (effects.some((effect) => effect.kind === "opaque" && !effect.inlineIn))
    shown.push(phrase`has a part that sayso cannot follow`);
  if (deeds.length > MAX_DEEDS) shown.push(phrase`and more`);
  return shown.flatMap((deed, index) => (index === 0 ? deed : [{ text: "; " }, ...deed]));
}
