import { describe, expect, test } from "vitest";
import { phraseText } from "../../src/model/phrase.js";
import { sortWords } from "../../src/shell/rating/call-words.js";
import { type Style, scanWords } from "../../src/shell/rating/option-scan.js";
import { readHazards, readOptions } from "../../src/shell/rating/options.js";
import { argsOf } from "./programs/calls.js";

const LIST = "-a|--all -b -n|--name= -m|--message=~ --color=? -o|--output=> -x|--exec=$ --outline";

/** Each word as its options or its role. `?` marks what may be the value of an option, and `*` an unlisted option. */
function scanned(line: string, style: Style = {}, list = LIST) {
  const words = scanWords(argsOf(line), list, style).flatMap(({ arg, role, sure, options }) => {
    if (role !== "options") return `${role}:${arg.text}${sure ? "" : "?"}`;
    return options
      .filter(({ inValue }) => !inValue)
      .map(({ spelling, listed, value, sure }) => {
        return `${spelling}${listed ? "" : "*"}${value ? `(${value.text})` : ""}${sure ? "" : "?"}`;
      });
  });
  return words.join(" ");
}

describe("the scan", () => {
  test.each([
    ["-ab f", "-a -b operand:f"],
    ["-abn v f", "-a -b -n(v) operand:f"],
    ["-anbv f", "-a -n(bv) operand:f"],
    ["--name v --name=w --name= f", "--name(v) --name(w) --name() operand:f"],
    ["--color f --color=never", "--color operand:f --color(never)"],
    ["-m -a -b", "-m(-a) -b"],
    ["-a -- -b --", "-a dashes:-- operand:-b operand:--"],
    ["- $plain", "operand:- operand:$plain"],
    ["--name=$x f", "--name(--name=$x) operand:f"],
    ["-n", "-n"],
  ])("reads %s alike, whether or not the list is complete", (line, expected) => {
    expect(scanned(line)).toBe(expected);
    expect(scanned(line, { complete: true })).toBe(expected);
  });

  test.each([
    ["-z f g", "-z* operand:f? operand:g", "-z* operand:f operand:g"],
    ["--new -a", "--new* -a?", "--new* -a"],
    ["-za", "-z* -a?", "-z* -a?"],
    ["-n -a f", "-n(-a) -a? operand:f", "-n(-a) operand:f"],
    ["-z -- -a", "-z* dashes:--? -a?", "-z* dashes:-- operand:-a"],
    ["$x f", "loose:$x operand:f?", "loose:$x operand:f"],
    ["-n=v", "-n(v)", "-n(=v)"],
    ["-z -5 f", "-z* count:-5? operand:f?", "-z* -5* operand:f"],
  ])("doubts more of %s where options may be missing from the list", (line, partly, completely) => {
    expect(scanned(line)).toBe(partly);
    expect(scanned(line, { complete: true })).toBe(completely);
  });

  test.each<[string, Style, string]>([
    ["--na v --out f", { complete: true, abbreviates: true }, "--na(v) --out* operand:f"],
    ["--na v", { complete: true }, "--na* operand:v"],
    ["-name v -all --n=w -ab", { oneDash: true }, "--name(v) --all -n(w) --ab*"],
    ["-a f -b", { complete: true, leading: true }, "-a operand:f operand:-b"],
    ["-a $x -b", { complete: true, leading: true }, "-a operand:$x operand:-b"],
    ["-an v -b", { complete: true, last: "-n" }, "-a -n(v) operand:-b"],
  ])("reads %s in the style %j", (line, style, expected) => {
    expect(scanned(line, style)).toBe(expected);
  });

  test("takes a number for a count if the list has -#", () => {
    expect(scanned("-20 f", { complete: true }, "-#")).toBe("count:-20 operand:f");
  });

  test("does not list a letter as often as a bundle repeats it", () => {
    expect(scanned(`-${"ab".repeat(10_000)}`)).toBe("-a -b -b");
  });
});

describe("with a complete list", () => {
  const read = (line: string) => readOptions("p", argsOf(line), LIST);

  test("values are gathered under an option's first spelling, and say what is written", () => {
    expect(read("--name a f -nb --all -o out")).toEqual({
      given: new Map([
        ["-n", argsOf("a b")],
        ["-a", []],
        ["-o", argsOf("out")],
      ]),
      operands: argsOf("f"),
      reading: { writes: [{ how: "open", path: { text: "out" } }] },
      unsure: false,
    });
  });

  test.each(["-z", "-az", "--new", "--all=1", "--na v", "-5", "$x", "-$x", "-n$x"])("%s is opaque", (line) => {
    const { unsure, reading } = read(line);
    expect(unsure).toBe(true);
    expect(phraseText(reading.opaque ?? [])).toContain(line.split(" ")[0]);
  });
});

describe("among options that are not known", () => {
  function hazards(line: string, oneDash = false) {
    const { writes = [], code = [], opaque } = readHazards("p", argsOf(line), LIST, { oneDash });
    const found = [...writes.map(({ path }) => `writes ${path.text}`), ...code.map(({ text }) => `runs ${text.text}`)];
    return [...found, ...(opaque ? ["opaque"] : [])].join(", ");
  }

  test.each([
    ["-o f", "writes f"],
    ["-of", "writes f"],
    ["--output=f", "writes f"],
    ["-output f", "writes f"],
    ["-n -o f", "writes f"],
    ["-z -- -o f", "writes f"],
    ["-z -m -o f", "writes f"],
    ["-zo f", "opaque"],
    ["-o=f", "opaque"],
    ["-z=o f", "opaque"],
    ["--outp f", "opaque"],
    ["--ex ls", "runs ls, opaque"],
    ["-x=ls", "runs =ls, opaque"],
    ["$x", "opaque"],
    ["--output=$x", "opaque"],
    ["--name=$x $plain", ""],
    ["--outline -nof", ""],
    ["-m -o f", ""],
    ["-- -o f", ""],
  ])("the hazards of %s are: %s", (line, expected) => {
    expect(hazards(line)).toBe(expected);
  });

  test.each(["-o f", "--o f", "-o=f", "--o=f", "-output f"])("%s writes where one dash is as good as two", (line) => {
    expect(hazards(line, true)).toBe("writes f");
  });

  test("a digit that is a hazard is not passed over as a count", () => {
    expect(readHazards("p", argsOf("-00"), "-0!").opaque).toBeDefined();
    expect(readHazards("p", argsOf("-11"), "-0!")).toEqual({});
  });

  test("values are sorted by what they are, and an operand knows the option that may take it", () => {
    const { paths, texts, operands } = sortWords(argsOf("-n a -m b -zc.py -a --new d e"), LIST);
    expect([paths, texts]).toEqual([argsOf("a c.py"), argsOf("b")]);
    expect(operands.map(({ arg, after }) => [arg.text, after?.spelling])).toEqual([
      ["d", "--new"],
      ["e", undefined],
    ]);
  });
});
