// Who is calling a hub.

import type { Logger } from "pino";
import { MINUTE } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import type { People } from "../../config/people.js";
import type { Routing } from "../../config/routing.js";
import type { AuditBuffer } from "../../ledger/audit-buffer.js";
import type { Ledger } from "../../ledger/ledger.js";
import { runNamed } from "../../model/ci-run.js";
import type { Machine } from "../../model/machine.js";
import { mayAskAs } from "../../policy/machine-agents.js";
import type { Issuers } from "./issuers.js";

/** Anybody can be refused, so the audit trail takes each refusal once a minute, and no more than this in all. */
const MAX_REFUSALS_A_MINUTE = 100;

const ADD_ONE = "on the hub, `sayso machines add` makes a new one; or run `sayso join` here, to join by a code";
const ADD_ISSUER = "for a CI service's token, the hub's config needs hub.issuers";

const unauthorized = (problem: string, remedy = ADD_ONE): SaysoError => new SaysoError("unauthorized", problem, remedy);

export interface TokenParts {
  ledger: Pick<Ledger, "read" | "write">;
  auditBuffer: Pick<AuditBuffer, "add">;
  /** A standby has none, and answers nothing but health. */
  routing?: Pick<Routing, "refresh" | "hasLeft" | "people">;
  issuers?: Pick<Issuers, "holderOf">;
  log: Logger;
  now(): number;
}

export class Tokens {
  private recentRefusals = new Set<string>();
  private refusalsSince = Number.NEGATIVE_INFINITY;
  private readonly beingMarked = new Set<string>();

  constructor(private readonly parts: TokenParts) {}

  /** The ledger is read for every call, so that a removed token is refused from the next one. */
  async holderOf(authorization: string | undefined, address: string): Promise<Machine> {
    const { ledger } = this.parts;
    const token = /^bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (token === undefined) throw this.refuse(unauthorized("no token was sent"), address);
    // No token that a hub makes has a dot.
    if (token.includes(".")) return this.runOf(token, address);
    const machine = await ledger.read.machines.holding(token).catch((error: unknown) => {
      throw new SaysoError("unavailable", `the hub cannot read its ledger: ${messageOf(error)}`);
    });
    if (!machine) throw this.refuse(unauthorized("the hub does not know this token"), address);
    const fault = this.faultOf(machine);
    if (fault) throw this.refuse(fault, address, machine);
    // Only the new token counts as a use, so the list of machines shows whether a rotated one has been taken up.
    if (machine.overlapUntil === undefined) this.markUsed(machine);
    return machine;
  }

  assertAgent(machine: Machine, agent: string, address: string): void {
    const { name, agents } = machine;
    if (mayAskAs(agents, agent)) return;
    const problem = `the token of ${name} is only for the agents ${agents?.join(", ")}`;
    throw this.refuse(
      new SaysoError("forbidden", problem, runNamed(name) ? "name one of them with --agent" : ADD_ONE),
      address,
      machine,
    );
  }

  private async runOf(token: string, address: string): Promise<Machine> {
    const { issuers, routing, now } = this.parts;
    if (!issuers) throw this.refuse(unauthorized("the hub does not know this token", ADD_ISSUER), address);
    const people = (): People | undefined => {
      routing?.refresh();
      return routing?.people;
    };
    return issuers.holderOf(token, now, people).catch((error: unknown) => {
      throw error instanceof SaysoError ? this.refuse(error, address) : error;
    });
  }

  /** Why a token that the hub knows is refused, if it is. */
  private faultOf({ name, owner, removedAt, overlapUntil, expiresAt }: Machine): SaysoError | undefined {
    const { routing, now } = this.parts;
    const isPast = (time: number | undefined): boolean => time !== undefined && time <= now();
    const token = `the token of ${name}`;
    if (removedAt !== undefined && overlapUntil === undefined) return unauthorized(`${token} was removed`);
    if (isPast(overlapUntil)) return unauthorized(`${token} was replaced`, "use the one that took its place");
    if (isPast(expiresAt)) {
      return unauthorized(`${token} has expired`, `on the hub, \`sayso machines rotate ${name} --for 90d\` renews it`);
    }
    if (owner === undefined) return undefined;
    // The config is read for the call too, so that a person's machines go when they do.
    routing?.refresh();
    if (!routing?.hasLeft(owner)) return undefined;
    return unauthorized(`${name} belongs to ${owner}, who is not among the hub's people`, "ask whoever runs the hub");
  }

  private refuse(error: SaysoError, address: string, machine?: Machine): SaysoError {
    const { auditBuffer, log, now } = this.parts;
    if (performance.now() - this.refusalsSince >= MINUTE) {
      this.recentRefusals = new Set();
      this.refusalsSince = performance.now();
    }
    const why = `a call from ${address}: ${error.problem}`;
    // A token that was once good has further room, which strangers cannot use up.
    const hasRoom = this.recentRefusals.size < MAX_REFUSALS_A_MINUTE * (machine ? 2 : 1);
    if (hasRoom && !this.recentRefusals.has(why)) {
      this.recentRefusals.add(why);
      auditBuffer.add({
        at: now(),
        event: "machine",
        outcome: "refused",
        machine: machine?.name,
        owner: machine?.owner,
        why,
      });
      log.warn(`refused ${why}`);
    }
    return error;
  }

  /** To the minute, and nobody waits for it. */
  private markUsed({ name, lastUsedAt = 0 }: Machine): void {
    const { ledger, now } = this.parts;
    if (Math.abs(now() - lastUsedAt) < MINUTE || this.beingMarked.has(name)) return;
    this.beingMarked.add(name);
    ledger
      .write(({ machines }) => machines.markUsed(name, now()))
      .catch(() => undefined)
      .finally(() => this.beingMarked.delete(name));
  }
}
