import { expect } from "vitest";
import { test } from "./fixtures.js";
import { onTerminal } from "./terminal.js";

test("script gets a real pipe as its input, since the one in macOS refuses a socket", async ({ box }) => {
  box.program("script", '[ -p /dev/stdin ] && read -r typed && echo "through a pipe: $typed"');
  const terminal = onTerminal("true", box.env);
  terminal.type("hello\n");
  expect([await terminal.done, terminal.screen()]).toEqual([0, "through a pipe: hello\n"]);
});
