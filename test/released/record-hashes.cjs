// Loaded into the release while a fixture is made. It notes each text that the release hashes.
const crypto = require("node:crypto");
const { appendFileSync } = require("node:fs");

const { hash } = crypto;
crypto.hash = (algorithm, input, encoding) => {
  if (typeof input === "string") appendFileSync(process.env.HASH_LOG, `${JSON.stringify(input)}\n`);
  return hash(algorithm, input, encoding);
};
require("node:module").syncBuiltinESMExports();
