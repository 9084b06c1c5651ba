import { expect, test } from "vitest";
import { parseTyped } from "../../src/cards/grammar.js";

test.each([
  ["npm test", "npm test"],
  ["git add .", "git add ."],
  [". ./env.sh && Make  all", ". ./env.sh && Make  all"],
  ["- npm test", "npm test"],
  ["`git push --force-with-lease`", "git push --force-with-lease"],
  ["```sh\necho `date`\nls\n```", "echo `date`\nls"],
  ["git push —force-with-lease\u00a0origin", "git push --force-with-lease origin"],
  ["git checkout — a.txt", "git checkout -- a.txt"],
  ["git commit -m “don’t — ever”", 'git commit -m "don’t — ever"'],
  ["grep ‘it’s $HOME’ a", "grep 'it’s $HOME' a"],
  [`echo "“a” —b" '‘c’' a—b`, `echo "“a” —b" '‘c’' a—b`],
  ["cat <<EOF\n“a” —b\nEOF", "cat <<EOF\n“a” —b\nEOF"],
])("instead %j is the command %j", (typed, command) => {
  const decision = { name: "instead", command };
  expect(parseTyped(`/approve k7m2pq instead ${typed}`)).toEqual({ kind: "decide", id: "k7m2pq", decision });
  expect(parseTyped(`Instead: ${typed}`, true)).toEqual({ kind: "decide", decision });
});

test.each([
  "instead",
  "instead of that, use yarn",
  "instead, use yarn",
  "instead run `npm test`",
  "instead `a` && `b`",
  "instead echo “half",
  "instead rm –rf build",
  "/approve k7m2pq a2bcde instead ls",
])("%j decides nothing, and says why", (text) => {
  expect(parseTyped(text, true)).toEqual({ kind: "unclear", hint: expect.any(String) });
});
