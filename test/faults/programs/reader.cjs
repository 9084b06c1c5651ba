// Reads the policy file again and again, and prints a line for each version of it: "ok", or what is wrong.
const { readFileSync } = require("node:fs");
const { parse, printParseErrorCode } = require("jsonc-parser");

const [file, ...handWritten] = process.argv.slice(2);
let last;

function problemIn(text) {
  const errors = [];
  parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) return `${printParseErrorCode(errors[0].error)} at ${errors[0].offset} of ${text.length}`;
  const lost = handWritten.find((part) => !text.includes(part));
  return lost && `it has lost ${lost}`;
}

setInterval(() => {
  let text;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    text = error.code;
  }
  if (text !== last) console.log(problemIn(text) ?? "ok");
  last = text;
}, 2);
