import { type Arg, attached, mayBeOption } from "../arg.js";
import { sortWords } from "./call-words.js";
import { apply, hasKnownName, isHarmlessValue, mayHideOption, type Option, optionsOf } from "./options.js";
import type { Reading } from "./reading.js";

function isHazard({ ending }: Option): boolean {
  return /[!$%>/&]$/.test(ending);
}

/** The option that a word spells among those listed, and where its attached value starts. */
function findHazard(options: Map<string, Option>, text: string, oneDash: boolean): [Option, number] | undefined {
  const equals = text.indexOf("=");
  const name = equals < 0 ? text : text.slice(0, equals);
  const valueAt = equals < 0 ? text.length : equals + 1;
  const long = name.startsWith("--") ? name : `-${name}`;
  const whole = options.get(name) ?? options.get(long);
  if (whole && (name.length > 2 || oneDash) && (isHazard(whole) || name === long || oneDash)) return [whole, valueAt];
  if (oneDash) return undefined;
  if (name.length > (name === long ? 2 : 4)) {
    const longer = [...options].find(([spelling, option]) => isHazard(option) && spelling.startsWith(long));
    // Which option an abbreviation means depends on others that are not listed.
    if (longer) return [{ name: longer[1].name, ending: longer[1].ending === "=$" ? "=$" : "!" }, valueAt];
  }
  for (let letter = 1; name !== long && letter < text.length; letter++) {
    const option = options.get(`-${text[letter]}`);
    if (!option?.ending) continue;
    // Behind other letters it may be part of a value, and `-o=f` names `f` to some programs and `=f` to others.
    const unclear = /^=[>/]$/.test(option.ending) && (letter > 1 || equals === 2);
    return [unclear ? { ...option, ending: "!" } : option, letter + 1];
  }
  return undefined;
}

/**
 * Finds the options that write or run code, among others that are not known. Without knowing which of those take a
 * value, every word is looked at unless it is surely text, so that `--` as a value hides nothing.
 */
export function readHazards(
  program: string,
  args: Arg[],
  list: string,
  { oneDash = false, harmless }: { oneDash?: boolean; harmless?: RegExp } = {},
): Reading {
  const options = optionsOf(list);
  const reading: Reading = {};
  if (!args.some(mayBeOption) || ![...options.values()].some(isHazard)) return reading;
  const { plain } = sortWords(args, list, oneDash);
  for (const [index, arg] of args.entries()) {
    if (!mayBeOption(arg) || plain.has(index) || (!arg.unknown && arg.text === "--")) continue;
    const [option, valueAt = 0] = findHazard(options, arg.unknown?.prefix ?? arg.text, oneDash) ?? [];
    if (arg.unknown) {
      if (!hasKnownName(arg) || (option && isHazard(option))) reading.opaque ??= mayHideOption(program, arg);
    } else if (option) {
      const value = valueAt < arg.text.length ? attached(arg, valueAt) : args[index + 1];
      if (!isHarmlessValue(harmless, option, value)) apply(reading, program, option, value);
    }
  }
  return reading;
}
