import { copiesIn, textsIn } from "./chats.js";
import type { Stage } from "./stage.js";

/** Every acknowledged grant is stored for its own machine, every such revocation holds, and every read was whole. */
export async function checkStore(stage: Stage, granted: { id: string; job: string }[] = []) {
  const { journal } = stage;
  const rulesFor = await stage.readRules();
  for (const name of [...journal.added.keys(), ...granted.map(({ job }) => job)]) {
    if (journal.revoking.has(name)) continue;
    journal.count("grants that had to stay");
    journal.demand(rulesFor(name).length > 0, `lost grant: ${name}`);
  }

  const texts = textsIn(stage.rigs);
  const undone = copiesIn(stage.rigs).flatMap(({ id, message }) => (message.text.includes("Grant undone") ? id : []));
  for (const { name, ruleId, request, confirmed } of journal.revocations) {
    if (!confirmed && !undone.includes(request) && !texts.some((text) => text.includes(`Revoked ${ruleId}`))) continue;
    journal.count("revocations that had to hold");
    journal.demand(!rulesFor(name).some(({ rule }) => rule.request === request), `revocation undone: ${name}`);
  }

  for (const { name, machine } of journal.jobs.values()) {
    const asked = journal.sent.some(({ job, choice }) => job === name && choice === "allow-always");
    journal.demand(asked || rulesFor(name).length === 0, `${name} has a grant that nobody gave`);
    for (const { rule } of rulesFor(name)) {
      journal.demand(rule.machine === machine.name, `${name} on ${machine.name} has a grant for ${rule.machine}`);
      if (machine.name !== "local") journal.count("grants for another machine");
    }
  }

  const reads = stage.reader.stdout.split("\n").slice(0, -1);
  journal.count("versions of the policy read", reads.length);
  journal.demand(!stage.reader.exited, `the reader ended: ${stage.reader.stderr}`);
  for (const read of reads) journal.demand(read === "ok", `a read of the policy: ${read}`);
  const listed = await stage.operator.sayso(["rules", "list"]).done;
  journal.demand(listed.status === 0, `sayso cannot read its policy: ${listed.stderr}`);
}
