import { type Phrase, phrase } from "../../model/phrase.js";
import { type Arg, knownPart } from "../arg.js";
import type { Target } from "../effect.js";
import { type CallWords, valuesOf } from "./call-words.js";
import type { Invoked } from "./program.js";

const LOOPBACK = /^(localhost|127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3}|0\.0\.0\.0|::1)$/;
const SCHEME = /^(jdbc:)?[a-z][a-z\d+.-]{0,30}:\/\//i;
const AUTHORITY = /^(?:[\w.~%!$&'()*+,;=:-]*@)?(?:([\w.-]+)|\[([\da-f:]+)\])(?::\d+)?$/i;

export const SOME_ADDRESS: Target = { kind: "address" };
export const SOME_TARGET: Target = { kind: "other" };

/** A remote, a cluster or a profile. A grant would read a wildcard in its name as one, so such a name is not kept. */
export function named(arg: Arg): Target {
  return arg.unknown || /^$|[*?[\]\\]/.test(arg.text) ? SOME_TARGET : { kind: "other", name: arg.text };
}

export function isUrl(arg: Arg): boolean {
  return SCHEME.test(knownPart(arg));
}

/** The host of a URL, or of `user@host:port`. */
export function addressOf(arg: Arg): Target {
  const rest = knownPart(arg).replace(SCHEME, "");
  const end = rest.search(/[/?#]/);
  // What is unknown could go on with the host's name, or turn it into a user's.
  if (arg.unknown && end < 0) return SOME_ADDRESS;
  const [, host, ipv6] = AUTHORITY.exec(rest === "::1" ? "[::1]" : end < 0 ? rest : rest.slice(0, end)) ?? [];
  const name = (host ?? ipv6)?.toLowerCase();
  if (name === undefined) return SOME_ADDRESS;
  return { kind: LOOPBACK.test(name) ? "loopback" : "address", name };
}

/** The host of a URL or of `user@host:path`, as git and scp read them. Undefined for a local path or a plain name. */
export function remoteAddressOf(arg: Arg): Target | undefined {
  const text = knownPart(arg);
  if (text.startsWith("file://")) return undefined;
  if (isUrl(arg)) return addressOf(arg);
  const end = text.search(/[:/]/);
  if (end < 0) return arg.unknown ? SOME_ADDRESS : undefined;
  if (text[end] === "/") return undefined;
  return text[end + 1] === ":" ? SOME_ADDRESS : addressOf({ text: text.slice(0, end) });
}

/** The table does not list `--endpoint` for `--endpoint-url`, so its value is among the operands. */
function valuesAfterAbbreviations({ operands }: CallWords, spellings: string): Arg[] {
  const isAbbreviation = (given = ""): boolean =>
    given.startsWith("--") && spellings.split("|").some((spelling) => spelling.startsWith(given));
  return operands.filter(({ after }) => isAbbreviation(after?.spelling)).map(({ arg }) => arg);
}

/** The targets that these options and variables choose. The list is written as `Rates.targets` says. */
export function chosenTargets(list: string, words: CallWords, env: Invoked["env"]): Target[] {
  return list.split(/\s+/).flatMap((entry) => {
    const name = entry.replace(/@$/, "");
    const values = name.startsWith("-") ? valuesOf(words, name) : [env?.get(name) ?? []].flat();
    if (name !== entry) values.push(...valuesAfterAbbreviations(words, name));
    return values.map((value) => {
      const isSocket = /^(unix:|\/)/.test(knownPart(value));
      return !isSocket && (name !== entry || isUrl(value)) ? addressOf(value) : named(value);
    });
  });
}

export function distinct(targets: Target[]): Target[] {
  return [...new Map(targets.map((target) => [`${target.kind} ${target.name ?? ""}`, target])).values()];
}

/** Where some targets are, for the end of a sentence. */
export function placeOf(targets: Target[]): Phrase {
  const [first, ...others] = distinct(targets);
  const place = first?.name === undefined ? phrase`an address that cannot be read` : phrase`${first.name}`;
  return others.length > 0 ? phrase`${place} and elsewhere` : place;
}
