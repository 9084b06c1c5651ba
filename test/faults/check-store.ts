import { copiesIn, textsIn } from "./chats.js";
import type { Stage } from "./stage.js";

/** Every acknowledged grant is on disk, every acknowledged revocation holds, and every read was of a whole file. */
export async function checkStore(stage: Stage, granted: { id: string; job: string }[] = []) {
  const { journal } = stage;
  for (const name of [...journal.added.keys(), ...granted.map(({ job }) => job)]) {
    if (journal.revoking.has(name)) continue;
    journal.count("grants that had to stay");
    journal.demand(stage.rulesFor(name).length > 0, `lost grant: ${name}`);
  }

  const texts = textsIn(stage.rigs);
  const undone = copiesIn(stage.rigs).flatMap(({ id, message }) => (message.text.includes("Grant undone") ? id : []));
  for (const { name, ruleId, request, confirmed } of journal.revocations) {
    if (!confirmed && !undone.includes(request) && !texts.some((text) => text.includes(`Revoked ${ruleId}`))) continue;
    journal.count("revocations that had to hold");
    journal.demand(!stage.rulesFor(name).some(({ rule }) => rule.request === request), `revocation undone: ${name}`);
  }

  for (const name of journal.jobs.keys()) {
    const asked = journal.sent.some(({ job, choice }) => job === name && choice === "allow-always");
    journal.demand(asked || stage.rulesFor(name).length === 0, `${name} has a grant that nobody gave`);
  }

  const reads = stage.reader.stdout.split("\n").slice(0, -1);
  journal.count("versions of the policy file read", reads.length);
  journal.demand(!stage.reader.exited, `the reader ended: ${stage.reader.stderr}`);
  for (const read of reads) journal.demand(read === "ok", `a read of the policy file: ${read}`);
  const listed = await stage.sayso(["rules", "list"]).done;
  journal.demand(listed.status === 0, `sayso cannot read its policy file: ${listed.stderr}`);
}
