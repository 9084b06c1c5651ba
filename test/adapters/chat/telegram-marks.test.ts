import { expect, test } from "vitest";
import { withCommandAsTyped } from "../../../adapters/chat/telegram/typed-marks.js";

test("the marks that Telegram took for formatting are put back in a corrected command, and nowhere else", () => {
  const entities = [
    { type: "spoiler", offset: 10, length: 3 },
    { type: "italic", offset: 18, length: 4 },
  ];
  expect(withCommandAsTyped({ text: "instead a  b  cat init.py", entities })).toBe("instead a || b || cat __init__.py");
  expect(withCommandAsTyped({ text: "deny it a  b  cat init.py", entities })).toBe("deny it a  b  cat init.py");
});
