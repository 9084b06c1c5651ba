import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { appendItems, removeItems, removeKey, setValue } from "../../src/files/jsonc-edit.js";

function strictly(text) {
  const errors = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  expect(errors, text).toEqual([]);
  return value;
}

test("an item goes on its own line, after the comment on the line before", () => {
  const text = '{\r\n\t"list": [\r\n\t\t"a" // why\r\n\t]\r\n}';
  expect(appendItems(text, ["list"], [{ b: [1, 2] }])).toBe(
    '{\r\n\t"list": [\r\n\t\t"a", // why\r\n\t\t{ "b": [1, 2] }\r\n\t]\r\n}',
  );
});

test("missing objects are made, and removing them again restores the text", () => {
  const text = '{\n    "keep": { "x": 1 }\n}\n';
  const edited = setValue(text, ["a", "b"], { c: true });
  expect(edited).toBe('{\n    "keep": { "x": 1 },\n    "a": {\n        "b": { "c": true }\n    }\n}\n');
  expect(removeKey(edited, ["a"])).toBe(text);
});

test("whatever the layout, adding and removing keeps every comment and every other item", () => {
  const gap = fc.constantFrom("", " ", "\n", "\n\n  ", " /* c, ] */ ", " // c,\n", "\r\n// c\r\n");
  const item = fc.record({ before: gap, after: gap, remove: fc.boolean() });
  fc.assert(
    fc.property(fc.array(item, { maxLength: 5 }), fc.boolean(), gap, (items, trailingComma, tail) => {
      const body = items.map(({ before, after }, index) => `${before}"${index}"${after}`).join(",");
      const text = `{ "list": [${body}${trailingComma && items.length ? "," : ""}${tail}], "z": 1 }`;
      const gone = items.flatMap(({ remove }, index) => (remove ? [index] : []));
      const kept = items.flatMap(({ remove }, index) => (remove ? [] : [String(index)]));
      const edited = appendItems(removeItems(text, ["list"], gone), ["list"], [{ new: 1 }]);
      expect(strictly(appendItems(edited, ["list"], ["s"]))).toEqual({ list: [...kept, { new: 1 }, "s"], z: 1 });
      expect(strictly(appendItems(text, ["list"], ["s"])).list).toHaveLength(items.length + 1);
      expect(edited.match(/\/[/*] c/g)).toEqual(text.match(/\/[/*] c/g));
    }),
    { seed: 7, numRuns: 1500 },
  );
});
