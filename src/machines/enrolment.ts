// Joining by a code. Anybody may ask for a code, so the hub keeps nothing for one: a code is a signature on the machine's
// token. It keeps only what a person has typed, for the few seconds until the machine with that code calls again.
import { createHmac, randomBytes } from "node:crypto";
import { MINUTE, SECOND } from "../base/duration.js";
import { SaysoError } from "../base/error.js";
import type { Routing } from "../config/routing.js";
import type { Ledger, Records } from "../ledger/ledger.js";
import { type Actor, signature } from "../model/actor.js";
import { namesMachine } from "../paths/glob.js";
import { isRareToken, type JoiningState, type JoiningTicket } from "../protocol/joining.js";
import type { PolicyStore } from "../store/store.js";
import { Tally } from "./tally.js";

const CODE_LIFE_MS = 10 * MINUTE;
/** A machine that waits calls twice a second. */
const CALL_WITHIN_MS = 5 * SECOND;
const CODES_A_MINUTE = 30;
const MAX_WRONG_CODES = 5;
/** The first eight are digits, and none can be misread for another. */
const ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ";
/** This leaves room in a machine's name for its label and a number. */
const OWNER_MAX_CHARS = 32;

interface EnrolmentParts {
  ledger: Pick<Ledger, "write">;
  store: Pick<PolicyStore, "current">;
  routing: Pick<Routing, "refresh" | "enrollers" | "machineRoutes">;
  now(): number;
}

/** Whoever calls the hub to join it. */
export interface Applicant {
  token: string;
  address: string;
}

export interface Enrolled {
  name: string;
  address: string;
}

interface TypedCode {
  owner: string;
  by: Actor;
  settle(enrolled: Promise<Enrolled> | undefined): void;
}

export class Enrolment {
  /** It lasts for one term, so a restart or a takeover ends every code. */
  private readonly key = randomBytes(32);
  private readonly typed = new Map<string, TypedCode>();
  /** A poll whose answer was lost is repeated, and must get the same one. */
  private readonly used = new Set<string>();
  private readonly codesByAddress = new Tally(MINUTE);
  private readonly wrongByPerson = new Tally(CODE_LIFE_MS);

  constructor(private readonly parts: EnrolmentParts) {}

  issue({ token, address }: Applicant, label: string): JoiningTicket {
    const { routing, now } = this.parts;
    // Many people can share an address, so a flood from it must not keep the others out.
    if (this.codesByAddress.add(address, now()) > CODES_A_MINUTE && !isRareToken(token, label))
      throw new SaysoError("too_many", `${address} has asked for too many joining codes`, "try again in a minute");
    routing.refresh();
    if (routing.enrollers().length === 0)
      throw new SaysoError("not_offered", "this hub's config names nobody in hub.enrol");
    // To the minute, so that asking again with the same token gives no further code.
    const expiresAt = Math.ceil(now() / MINUTE) * MINUTE + CODE_LIFE_MS;
    return { label, code: this.codeFor(token, label, expiresAt), expiresAt };
  }

  async poll(applicant: Applicant, { label, code, expiresAt }: JoiningTicket): Promise<JoiningState> {
    const again = "run sayso join again for a new one";
    if (code !== this.codeFor(applicant.token, label, expiresAt))
      throw new SaysoError("not_found", "the hub was restarted or taken over, so the code no longer works", again);
    if (expiresAt <= this.parts.now()) throw new SaysoError("not_found", "nobody typed the code in time", again);
    const typed = this.typed.get(code);
    if (!typed) return { status: this.used.has(code) ? "joined" : "waiting" };
    this.typed.delete(code);
    const enrolled = this.parts.ledger.write((records) => this.add(records, applicant, label, typed));
    typed.settle(enrolled);
    await enrolled;
    this.used.add(code);
    return { status: "joined" };
  }

  /** Makes the machine that shows this code the owner's. */
  async accept(code: string, owner: string, by: Actor): Promise<Enrolled | "wrong" | "too-many"> {
    const { now } = this.parts;
    // A try counts as wrong until it proves right, so that tries from several chats at once are limited too.
    if (this.wrongByPerson.add(owner, now()) > MAX_WRONG_CODES) return "too-many";
    if (this.typed.has(code)) return "wrong";
    const enrolled = await new Promise<Enrolled | undefined>((resolve) => {
      const timer = setTimeout(() => {
        this.typed.delete(code);
        resolve(undefined);
      }, CALL_WITHIN_MS).unref();
      const settle: TypedCode["settle"] = (result) => {
        clearTimeout(timer);
        resolve(result);
      };
      this.typed.set(code, { owner, by, settle });
    });
    if (enrolled) this.wrongByPerson.add(owner, now(), -1);
    return enrolled ?? "wrong";
  }

  /** Removes one of the owner's machines. False if they have none of that name. */
  release(name: string, owner: string, by: Actor): Promise<boolean> {
    const at = this.parts.now();
    return this.parts.ledger.write(async ({ machines, audit }) => {
      if ((await machines.lastNamed(name))?.owner !== owner || !(await machines.remove(name, at))) return false;
      const why = `the token of ${name}`;
      await audit.add([{ at, event: "machine", outcome: "removed", machine: name, owner, who: signature(by), why }]);
      return true;
    });
  }

  private async add(
    records: Records,
    { token, address }: Applicant,
    label: string,
    { owner, by }: TypedCode,
  ): Promise<Enrolled> {
    const at = this.parts.now();
    const name = await this.freeName(records, owner, label);
    if (!(await records.machines.add({ name, owner, createdAt: at }, token)))
      throw new SaysoError("conflict", "that code has been used already");
    const why = `${name} joined by a code, from ${address}`;
    await records.audit.add([
      { at, event: "machine", outcome: "added", machine: name, owner, who: signature(by), why },
    ]);
    return { name, address };
  }

  /** Grants and requests belong to a name, so none that a machine, a rule or a route has had is given out again. */
  private async freeName({ machines }: Records, owner: string, label: string): Promise<string> {
    const { store, routing } = this.parts;
    const rules = store.current().policy.rules.map(({ rule }) => rule);
    const globs = [...new Set([...rules, ...routing.machineRoutes()].flatMap(({ machine }) => machine ?? []))];
    const taken = new Set([...(await machines.everyName()), ...globs].map((name) => name.toLowerCase()));
    const firstFree = (part: string): string => {
      const wanted = `${owner.slice(0, OWNER_MAX_CHARS)}.${part}`;
      let name = wanted;
      for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted}-${number}`;
      return name;
    };
    // The label is the machine's own choice, which must not win it what is meant for `*-prod`.
    const [chosen, plain] = [firstFree(label), firstFree("machine")];
    return globs.some((glob) => namesMachine(glob, chosen) && !namesMachine(glob, plain)) ? plain : chosen;
  }

  /** It begins with a digit, so that no pair of words is taken for a code. */
  private codeFor(token: string, label: string, expiresAt: number): string {
    const bytes = createHmac("sha256", this.key).update(`${token} ${label} ${expiresAt}`).digest().subarray(0, 10);
    const letters = Array.from(bytes, (byte, index) => ALPHABET[byte % (index === 0 ? 8 : ALPHABET.length)]).join("");
    return `${letters.slice(0, 5)}-${letters.slice(5)}`;
  }
}
