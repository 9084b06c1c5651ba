import { randomBytes } from "node:crypto";
import { localOperator } from "../../approvals/operator.js";
import { DAY, parseDuration } from "../../base/duration.js";
import { SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import { timeText } from "../../cards/card.js";
import { loadApprovers } from "../../config/parts.js";
import type { Locations } from "../../config/state.js";
import type { AuditEntry } from "../../ledger/audit.js";
import type { Records } from "../../ledger/ledger.js";
import { LOCAL_MACHINE, type Machine } from "../../model/machine.js";
import { signature } from "../../model/request.js";
import { fromLedger, readOwnPolicy, withStorage } from "../storage/storage.js";

export interface AddMachineOptions {
  owner?: string;
  agents?: string;
  for?: string;
  json?: boolean;
}

/** It has no wildcard, since a grant holds the name as a glob. */
const NAME = /^[A-Za-z0-9][\w.-]{0,62}$/;

const iso = (at: number | undefined): string | undefined => (at === undefined ? undefined : new Date(at).toISOString());

export async function addMachine(locations: Locations, name: string, options: AddMachineOptions): Promise<void> {
  const machine = readMachine(name, options);
  if (machine.owner !== undefined) checkOwner(locations, machine.owner);
  const token = `sayso_${randomBytes(32).toString("base64url")}`;
  const add = async ({ machines, audit }: Records): Promise<void> => {
    const wasFree = await machines.add(machine, token);
    if (!wasFree) throw new SaysoError("exists", `there is a machine ${name}`, "for a new token, remove it first");
    await audit.add([entryFor(machine, "added")]);
  };
  await withStorage(locations, async (storage) => {
    // A ledger with no policy beside it would look like one whose policy was lost.
    await storage.ensurePolicy({});
    await storage.withLedger((ledger) => ledger.write(add));
  });
  if (options.json) return console.log(JSON.stringify({ ...viewOf(machine), token }, null, 2));
  console.log(`Added ${name}. This is its token, which is not shown again:\n\n  ${token}\n`);
  console.log("On that machine, run `sayso join URL` and paste it, or set SAYSO_URL and SAYSO_TOKEN.");
}

function readMachine(name: string, { owner, agents, for: lifetime }: AddMachineOptions): Machine {
  if (!NAME.test(name)) {
    throw new SaysoError("usage", "a machine's name is up to 63 letters, digits, dots, dashes and underscores");
  }
  if (name === LOCAL_MACHINE) throw new SaysoError("usage", `${name} is the name of the hub's own machine`);
  if (owner !== undefined && !NAME.test(owner)) throw new SaysoError("usage", "--owner must be a name from `people`");
  const globs = agents?.split(",").map((glob) => glob.trim());
  if (globs?.includes("")) throw new SaysoError("usage", "--agents must be names or globs, with commas between");
  const lastsMs = lifetime === undefined ? undefined : (parseDuration(lifetime) ?? 0);
  if (lastsMs !== undefined && (lastsMs <= 0 || lastsMs > 3650 * DAY)) {
    throw new SaysoError("usage", "--for must be a duration of at most 3650d, with its unit, such as 90d");
  }
  const createdAt = Date.now();
  return { name, owner, agents: globs, createdAt, expiresAt: lastsMs && createdAt + lastsMs };
}

/** A mistyped owner would leave `notOwner` with nobody to keep out. */
function checkOwner(locations: Locations, owner: string): void {
  const { people } = loadApprovers(locations);
  if (!people || Object.hasOwn(people, owner)) return;
  const known = Object.keys(people).join(", ") || "nobody";
  throw new SaysoError("usage", `--owner: "people" has no ${owner}`, `it has ${known}, in ${locations.configFile}`);
}

export async function listMachines(locations: Locations, options: { json?: boolean }): Promise<void> {
  const machines = (await fromLedger(locations, (ledger) => ledger.read.machines.list())) ?? [];
  if (options.json) return console.log(JSON.stringify({ machines: machines.map(viewOf) }, null, 2));
  if (machines.length === 0) return console.log("There are no machines yet. Add one with: sayso machines add NAME");
  const width = Math.max(...machines.map(({ name }) => name.length));
  for (const machine of machines) console.log(visibleLine(`${machine.name.padEnd(width)}  ${particulars(machine)}`));
}

export async function removeMachine(locations: Locations, name: string): Promise<void> {
  const removed = await fromLedger(locations, (ledger) =>
    ledger.write(async ({ machines, audit }) => {
      const machine = await machines.remove(name, Date.now());
      if (machine) await audit.add([entryFor(machine, "removed")]);
      return machine;
    }),
  );
  if (!removed) throw new SaysoError("not_found", `there is no machine ${name}`, "`sayso machines list` shows them");
  console.log(`Removed ${name}. Its token is refused from now on.`);
  if ((await readOwnPolicy(locations)).policy.rules.some(({ rule }) => rule.machine === name)) {
    console.log(`Its rules stay, and hold for any later machine of that name: sayso rules list --machine ${name}`);
  }
}

function viewOf({ name, owner, agents, createdAt, expiresAt, lastUsedAt }: Machine): object {
  return { name, owner, agents, createdAt: iso(createdAt), expiresAt: iso(expiresAt), lastUsedAt: iso(lastUsedAt) };
}

function particulars({ owner, agents, expiresAt, lastUsedAt }: Machine): string {
  const parts = [
    owner ? `owned by ${owner}` : "no owner",
    agents && `only for ${agents.join(", ")}`,
    expiresAt && `${expiresAt <= Date.now() ? "expired" : "expires"} ${timeText(expiresAt)}`,
    lastUsedAt ? `last used ${timeText(lastUsedAt)}` : "never used",
  ];
  return parts.filter(Boolean).join("; ");
}

function entryFor({ name, owner }: Machine, outcome: "added" | "removed"): AuditEntry {
  const who = signature(localOperator("cli"));
  return { at: Date.now(), event: "machine", outcome, machine: name, owner, who, why: `the token of ${name}` };
}
