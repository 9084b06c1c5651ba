import { parsedOnce } from "../../base/word-lists.js";
/*
 * An option list is one string, split at spaces. `-o|--output` gives one option two spellings, `-abc` is short for
 * `-a -b -c`, and `-#` stands for `-5` and the like. An ending says what the option takes and does:
 *
 *   =    a value                       =?   a value, but only when it is attached
 *   =~   text, which is never a path, and is the next word even if that starts with a dash
 *   =^   a directory that it works in  =&   inline code in another language
 *   =>   a file that it writes         =/   a directory in which it writes
 *   =$   shell code, which is opaque   =%   `key=value`, where the value may be shell code; opaque
 *   =!   a value, and it is opaque     !    no value, and it is opaque
 */

export interface Option {
  /** Its first spelling. */
  name: string;
  /** Its first long spelling, if it has one. */
  long?: string;
  ending: string;
}

/** The options of a list, by each of their spellings. */
export const optionsOf = parsedOnce((list): ReadonlyMap<string, Option> => {
  const options = new Map<string, Option>();
  for (const [, spellings = "", ending = ""] of list.matchAll(/(-[^\s=!]+)(\S*)/g)) {
    const bundle = /^-\w{2,}$/.test(spellings) ? [...spellings.slice(1)].map((letter) => [`-${letter}`]) : undefined;
    for (const names of bundle ?? [spellings.split("|")]) {
      const long = names.find((name) => name.startsWith("--"));
      for (const name of names) options.set(name, { name: names[0] ?? name, long, ending });
    }
  }
  return options;
});

export const acceptsValue = (option?: Option): boolean => !!option?.ending.startsWith("=");

export const needsValue = (option?: Option): boolean => acceptsValue(option) && option?.ending !== "=?";

/** Whether it writes, runs code or is opaque. */
export const isHazard = (option?: Option): boolean => /[!$%>/&]$/.test(option?.ending ?? "");
