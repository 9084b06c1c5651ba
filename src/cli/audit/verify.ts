import { SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { localTime } from "../../ledger/audit/times.js";
import { linkText, parseLink } from "../../ledger/chain/hash.js";
import { type KeptHash, type Verification, verifyTrail } from "../../ledger/chain/verify.js";
import { EXIT } from "../exit.js";
import { fromLedger } from "../storage/with-storage.js";

export async function verifyAudit(locations: Locations, against?: string): Promise<void> {
  const kept = against === undefined ? undefined : readHash(against);
  const result = await fromLedger(locations, ({ read }) => verifyTrail(read.chain, kept));
  if (!result) throw new SaysoError("not_found", `there is no audit trail in ${locations.stateDir}`);
  // Nothing tells a new trail from one that was emptied, and deleting everything must not be the one change that passes.
  if (result.count === 0 && !result.head)
    throw new SaysoError("not_found", "the audit trail has no entries: it is new, or somebody emptied it");
  const comparison = kept && compare(result, kept);
  const isWhole = result.faults.length === 0;
  const lines = [...(isWhole ? summary(result) : faultList(result)), ...(comparison ? [comparison.text] : [])];
  console.log(lines.map((text) => visibleLine(text)).join("\n"));
  process.exitCode = isWhole ? (comparison?.status ?? 0) : EXIT.failed;
}

function readHash(given: string): KeptHash {
  const text = given.trim().toLowerCase();
  const kept = /^[\da-f]{64}$/.test(text) ? { hash: text } : parseLink(text);
  if (kept) return kept;
  throw new SaysoError("usage", "--against takes a hash as it was posted: a number, a colon and 64 hex digits");
}

function faultList({ faults }: Verification): string[] {
  return ["The audit trail is not as sayso wrote it:", ...faults.map((fault) => `  ${fault}`)];
}

function summary({ count, oldest, head, start: { pruning } }: Verification): string[] {
  if (!oldest || !head) return ["The audit trail has no entries to check."];
  return [
    `The chain is whole: ${count.toLocaleString("en")} ${count === 1 ? "entry" : "entries"}.`,
    `It begins with entry ${oldest.seq}, of ${localTime(oldest.at)}.`,
    ...(pruning ? [`On ${localTime(pruning.at)}, sayso pruned ${pruning.why}.`] : []),
    `The newest hash is ${linkText(head)}`,
  ];
}

function compare({ found, faults, start }: Verification, { seq, hash }: KeptHash): { status: number; text: string } {
  if (found) {
    const meaning = faults.length === 0 ? ", so nothing up to there was rewritten" : "";
    return { status: 0, text: `Entry ${found.seq}, of ${localTime(found.at)}, has the given hash${meaning}.` };
  }
  const { link, pruning } = start;
  const wasPruned = hash === link.hash || (seq !== undefined && seq < link.seq);
  if (pruning && wasPruned) {
    const remedy =
      "If that hash is younger than audit.retention, somebody else removed it. Otherwise give a newer one.";
    return {
      status: EXIT.expired,
      text: `Entry ${seq ?? link.seq} was pruned, so its hash cannot be checked. ${remedy}`,
    };
  }
  if (pruning && seq === undefined) {
    const remedy = "Give it with its number, as it was posted, to tell a pruning from a rewrite.";
    return { status: EXIT.failed, text: `No entry has the given hash. ${remedy}` };
  }
  const lack = seq === undefined ? "No entry has" : `Entry ${seq} does not have`;
  return { status: EXIT.failed, text: `${lack} the given hash: the trail was rewritten, or this is another trail.` };
}
