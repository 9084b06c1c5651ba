import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { SAYSO, type Sandbox } from "../support/sandbox.js";
import { fill } from "./placeholders.js";

/** Puts a release's files in the sandbox and its messages in the chat, as if its daemon had just stopped there. */
export function openFixture(release: string, box: Sandbox, rig, node = process.execPath) {
  const folder = fileURLToPath(new URL(release, import.meta.url));
  const setting = { places: { root: box.root, node, sayso: SAYSO, telegram: rig.apiUrl }, now: Date.now() };
  const hashed = readFileSync(join(folder, "hashed.txt"), "utf8").split("\n");
  const read = (name: string) => fill(readFileSync(join(folder, `${name}.txt`), "utf8"), setting, hashed);
  const readLines = (name: string) =>
    read(name)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  const stored = readdirSync(join(folder, "files"), { recursive: true, encoding: "utf8" });
  for (const name of stored.filter((each) => each.endsWith(".txt")).map((each) => each.slice(0, -".txt".length))) {
    const text = read(`files/${name}`);
    mkdirSync(dirname(join(box.root, name)), { recursive: true, mode: 0o700 });
    writeFileSync(join(box.root, name), text, { mode: text.startsWith("#!") ? 0o700 : 0o600 });
  }
  const database = new DatabaseSync(join(box.writeState("ledger.sqlite", "").stateDir, "ledger.sqlite"));
  database.exec(`pragma synchronous = off; ${read("ledger.sql")}`);
  database.close();
  rig.messages.push(...readLines("chat.jsonl"));
  box.env.PATH = box.bin;

  return {
    ids: JSON.parse(read("requests.json")),
    /** What the release itself printed for `audit --json` and `rules list --json`. */
    audit: readLines("audit.jsonl"),
    rules: JSON.parse(read("rules.json")).rules,
    homeFile: (name: string) => read(`files/home/${name}`),
  };
}
