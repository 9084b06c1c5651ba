// Reads the policy again and again, and prints a line for each version of it: "ok", or what is wrong.
const { readFileSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { parse, printParseErrorCode } = require("jsonc-parser");

const [source, ...handWritten] = process.argv.slice(2);
let last;

function problemIn(text) {
  const errors = [];
  parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) return `${printParseErrorCode(errors[0].error)} at ${errors[0].offset} of ${text.length}`;
  const lost = handWritten.find((part) => !text.includes(part));
  return lost && `it has lost ${lost}`;
}

function see(text) {
  if (text !== last) console.log(problemIn(text) ?? "ok");
  last = text;
}

function readFile() {
  try {
    see(readFileSync(source, "utf8"));
  } catch (error) {
    see(error.code);
  }
}

/** The server is restarted now and then, and so is this. */
async function followDatabase() {
  const client = new (require("pg").Client)(source).on("error", () => {});
  try {
    await client.connect();
    for (; ; await sleep(100)) see((await client.query("select text from sayso.policy")).rows[0]?.text ?? "no row");
  } catch {
    setTimeout(followDatabase, 300);
  }
}

if (source.startsWith("postgres://")) void followDatabase();
else setInterval(readFile, 2);
