import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { SAYSO, type Sandbox } from "../support/sandbox.js";
import { fill, type Setting } from "./placeholders.js";

/** A release's fixture, as if its daemon had just stopped in this sandbox. */
export class Fixture {
  private readonly folder: string;
  private readonly setting: Setting;
  private readonly hashed: string[];

  constructor(
    release: string,
    private readonly box: Sandbox,
    private readonly rig,
    places: Setting["places"],
  ) {
    this.folder = fileURLToPath(new URL(release, import.meta.url));
    const usual = { root: box.root, node: process.execPath, sayso: SAYSO, telegram: rig.apiUrl };
    this.setting = { places: { ...usual, ...places }, now: Date.now() };
    this.hashed = readFileSync(join(this.folder, "hashed.txt"), "utf8").split("\n");
  }

  read(name: string) {
    return fill(readFileSync(join(this.folder, `${name}.txt`), "utf8"), this.setting, this.hashed);
  }

  private readLines(name: string) {
    const lines = this.read(name).trim().split("\n");
    return lines.map((line) => JSON.parse(line));
  }

  /** Puts the files of one of the fixture's folders in a sandbox. */
  putFiles(folder: string, box: Sandbox) {
    const stored = readdirSync(join(this.folder, folder), { recursive: true, encoding: "utf8" });
    for (const name of stored.filter((each) => each.endsWith(".txt")).map((each) => each.slice(0, -".txt".length))) {
      const text = this.read(`${folder}/${name}`);
      mkdirSync(dirname(join(box.root, name)), { recursive: true, mode: 0o700 });
      writeFileSync(join(box.root, name), text, { mode: text.startsWith("#!") ? 0o700 : 0o600 });
    }
    box.env.PATH = box.bin;
  }

  /** Puts the daemon's files and ledger in the sandbox, and its messages in the chat. */
  open() {
    const { box } = this;
    this.putFiles("files", box);
    const database = new DatabaseSync(join(box.writeState("ledger.sqlite", "").stateDir, "ledger.sqlite"));
    database.exec(`pragma synchronous = off; ${this.read("ledger.sql")}`);
    database.close();
    this.rig.messages.push(...this.readLines("chat.jsonl"));

    return {
      ids: JSON.parse(this.read("requests.json")),
      /** What the release itself printed for `audit --json` and `rules list --json`. */
      audit: this.readLines("audit.jsonl"),
      rules: JSON.parse(this.read("rules.json")).rules,
      homeFile: (name: string) => this.read(`files/home/${name}`),
    };
  }
}

export function openFixture(release: string, box: Sandbox, rig, node = process.execPath) {
  return new Fixture(release, box, rig, { node }).open();
}
