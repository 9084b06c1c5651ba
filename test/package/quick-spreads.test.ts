import { expect, test } from "vitest";
import { withQuickSpreads } from "../../scripts/quick-spreads.js";

const load = (code) => import(`data:text/javascript,${encodeURIComponent(code)}`);

test("the build puts an empty spread before an object's first spread, and nowhere else", () => {
  const untouched = `const c = ["{ ...a }", /{ ...a }/, \`{ ...a }\`, [...a], { b, ...a }]; // { ...a }\n`;
  expect(withQuickSpreads(`${untouched}f({ ...a, b: {\n...c } });`)).toBe(
    `${untouched}f({ ...null, ...a, b: {\n...null, ...c } });`,
  );
});

test("the changed module makes the same objects, with their keys in the same order", async () => {
  const code = `const a = { z: 1, get y() { return 2; } };
    export default JSON.stringify([{ ...a }, { ...a, z: 3, x: 4 }, { ...undefined, x: 5 }, { ..."hi" }]);`;
  const [plain, changed] = [await load(code), await load(withQuickSpreads(code))];
  expect(changed.default).toBe(plain.default);
});

test("a pattern that begins with a rest element fails the build", () => {
  expect(() => withQuickSpreads("const { ...all } = x;")).toThrow(SyntaxError);
});
