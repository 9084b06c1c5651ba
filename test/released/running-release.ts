import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import type { Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";
import { dumpSqlite } from "./save.js";

/** A release in use, in a sandbox and with a chat, while its fixture is made. */
export class RunningRelease<Box extends Sandbox = Sandbox> {
  private constructor(
    private readonly program: string,
    readonly box: Box,
    readonly rig,
  ) {}

  static async begin<Box extends Sandbox>(program: string, box: Box) {
    const rig = await startTelegram();
    // A real chat's message ids are far from those that a new loopback server gives out.
    const body = new URLSearchParams({ chat_id: String(rig.users.mallory), text: "earlier" });
    for (let count = 0; count < 500; count++) {
      await (await fetch(`${rig.apiUrl}/bot${rig.token}/sendMessage`, { method: "POST", body })).text();
    }
    const release = new RunningRelease(program, box, rig);
    release.installIn(box);
    return release;
  }

  /** Makes a sandbox run the release in place of the current build. */
  installIn(box: Sandbox) {
    const start = ["--require", resolve("test/released/record-hashes.cjs"), this.program];
    box.reusesProcesses = false;
    box.start = (args, options) => box.spawn(process.execPath, [...start, ...args], options);
    // No program of this machine may enter a grant or a fingerprint.
    Object.assign(box.env, { PATH: box.bin, HASH_LOG: join(this.box.root, "hashes") });
  }

  get places() {
    return { root: this.box.root, node: process.execPath, sayso: this.program, telegram: this.rig.apiUrl };
  }

  async saysoIn(box: Sandbox, ...args: string[]) {
    const { status, stdout, stderr } = await box.cli(args);
    assert.equal(status, 0, stderr);
    return stdout;
  }

  sayso(...args: string[]) {
    return this.saysoIn(this.box, ...args);
  }

  /** Posts a command or an action. */
  post(what: string | object, fields = {}) {
    return typeof what === "string" ? this.box.ask(what, fields) : this.box.ask(undefined, { action: what, ...fields });
  }

  async ask(what: string | object, fields = {}) {
    const answer = await this.post(what, fields);
    assert.equal(answer.status, "pending", JSON.stringify([what, answer]));
    return answer.id;
  }

  async decide(what: string | object, decision: string, fields = {}, extras = {}) {
    const id = await this.ask(what, fields);
    assert.equal((await this.box.decide(id, decision, extras)).status, 200, JSON.stringify(what));
    return id;
  }

  async grant(what: string | object, decision: string, fields = {}, extras = {}) {
    await this.decide(what, decision, fields, extras);
    assert.equal((await this.post(what, fields)).status, "allowed", JSON.stringify(what));
  }

  private readLedger(read) {
    const database = new DatabaseSync(join(this.box.stateDir, "ledger.sqlite"));
    try {
      return read(database);
    } finally {
      database.close();
    }
  }

  /** Waits until a query of the ledger finds nothing. */
  untilNone(query: string) {
    return waitFor(() => !this.readLedger((database) => database.prepare(query).get()), 600_000);
  }

  /** Stops the daemon once the chat has all that is due. */
  async stop() {
    await this.untilNone("select 1 from cards where due = 1");
    await this.box.daemon.kill("SIGTERM");
  }

  /** The ledger, one chat, the ids of the unfinished requests, and what the release prints of its trail and rules. */
  async records(chat: number, ids: object) {
    const messages = this.rig.messages.filter(({ chatId }) => chatId === chat);
    return {
      "ledger.sql": this.readLedger(dumpSqlite),
      "requests.json": `${JSON.stringify(ids, null, 2)}\n`,
      "chat.jsonl": messages.map((message) => `${JSON.stringify({ ...message, history: [] })}\n`).join(""),
      "audit.jsonl": await this.sayso("audit", "--json"),
      "rules.json": await this.sayso("rules", "list", "--json"),
    };
  }

  /** Each text that the release has hashed. */
  hashed(): string[] {
    const lines = readFileSync(join(this.box.root, "hashes"), "utf8").trim().split("\n");
    return [...new Set(lines)].map((line) => JSON.parse(line));
  }

  async close() {
    await this.box.close();
    await this.rig.close();
  }
}
