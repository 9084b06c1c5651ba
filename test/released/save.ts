// Turns what a release wrote into the text files of a fixture.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Sandbox } from "../support/sandbox.js";
import { fill, isHashedIn, markHashes, markPlacesAndTimes, type Setting } from "./placeholders.js";

/** The ledger is saved as SQL, and a certificate is made anew for each test, since it would lapse. */
const LEFT_OUT = /^hashes$|ledger\.sqlite|\.lock$|^hub\.(crt|key)$/;

export function write(file: string, text: string, mode = 0o644) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode });
}

/** The texts of a sandbox's files, by their names in this folder of the fixture. */
export function filesIn({ root }: Sandbox, folder: string) {
  const names = readdirSync(root, { recursive: true, encoding: "utf8" }).filter(
    (name) => statSync(join(root, name)).isFile() && !LEFT_OUT.test(name),
  );
  return Object.fromEntries(names.map((name) => [`${folder}/${name}`, readFileSync(join(root, name), "utf8")]));
}

export function dumpSqlite(database) {
  const literal = (value) => (typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value));
  const schema = database.prepare("select type, name, sql from sqlite_schema where sql is not null").all();
  const rowsOf = ({ name }) =>
    database
      .prepare(`select * from ${name}`)
      .all()
      .map((row) => `insert into ${name} values (${Object.values(row).map(literal).join(", ")});`);
  const own = schema.filter(({ name }) => name !== "sqlite_sequence");
  return [
    "pragma journal_mode = wal;",
    `pragma user_version = ${database.prepare("pragma user_version").get().user_version};`,
    ...own.map(({ sql }) => `${sql};`),
    ...own.filter(({ type }) => type === "table").flatMap(rowsOf),
    "delete from sqlite_sequence;",
    ...rowsOf({ name: "sqlite_sequence" }),
    "",
  ].join("\n");
}

/** Every file gets `.txt` after its name, so that no tool takes it for this project's own. */
export function save(output: string, texts: Record<string, string>, places: Setting["places"], allHashed: string[]) {
  const setting = { places, now: Date.now() };
  const everything = Object.values(texts).join("\n");
  const inputs = allHashed.filter(
    (input) => markPlacesAndTimes(input, setting) !== input && isHashedIn(everything, input),
  );
  const hashed = inputs.map((input) => markPlacesAndTimes(input, setting));
  assert(hashed.every((input) => !input.includes("\n")));
  write(join(output, "hashed.txt"), `${hashed.join("\n")}\n`);
  for (const [name, text] of Object.entries(texts)) {
    const marked = markPlacesAndTimes(markHashes(text, inputs), setting);
    assert.equal(fill(marked, setting, hashed), text);
    write(join(output, `${name}.txt`), marked);
  }
}
