// Node 20 gives an object that begins with a spread, and then gains a property, a new hidden class each time. Every
// function that reads such objects runs slowly, and the classes pile up as garbage. An empty spread in front changes
// no result and avoids that, which takes a fifth off a verdict. It is added here so that the source stays plain.
import { parse, tokTypes } from "acorn";

/** The module with each `{ ...a` written as `{ ...null, ...a`. No line moves. */
export function withQuickSpreads(code) {
  const tokens = [];
  const options = { ecmaVersion: "latest", sourceType: "module" };
  parse(code, { ...options, onToken: tokens });
  const starts = tokens
    .filter(({ type }, index) => type === tokTypes.ellipsis && tokens[index - 1].type === tokTypes.braceL)
    .map(({ start }) => start);
  const changed = [0, ...starts].map((start, index) => code.slice(start, starts[index])).join("...null, ");
  // The pattern `const { ...all } = x` begins with the same tokens. This makes it fail the build, and not the daemon.
  parse(changed, options);
  return changed;
}
