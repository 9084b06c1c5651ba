// Makes a fixture by using a release as a person would. A fixture is made once, and never edited to make a test pass.
//
//   node scripts/run-ts.js test/released/make.ts PATH/TO/dist/sayso.cjs test/released/NAME
import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import { make71b77c4 } from "./make-71b77c4.js";
import { makeF0d9594 } from "./make-f0d9594.js";

const MAKERS = { f0d9594: makeF0d9594, "71b77c4": make71b77c4 };

const [release, output] = [realpathSync(process.argv[2]), resolve(process.argv[3])];
const make = MAKERS[basename(output)];
assert(make, `the folder's name must be one of ${Object.keys(MAKERS).join(", ")}`);
await make(release, output);
