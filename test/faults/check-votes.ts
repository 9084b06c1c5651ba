import { copiesIn, textsIn, VOTING_AGENT, versionsOf } from "./chats.js";
import type { Settled } from "./check-requests.js";
import type { Stage } from "./stage.js";

/** A two-person rule allowed only what two people allowed, and kept every vote that it had acknowledged or shown. */
export function checkVotes({ journal, rigs }: Stage, requests: Settled[]) {
  const texts = textsIn(rigs);
  const copies = copiesIn(rigs);
  for (const { id, status, votes = [] } of requests.filter(({ agent }) => agent === VOTING_AGENT)) {
    const voters = votes.map(({ person }) => person);
    const willing = journal.sent.filter((sent) => sent.id === id && sent.choice !== "deny").map(({ person }) => person);
    for (const voter of voters) journal.demand(willing.includes(voter), `${id} has a vote that ${voter} never cast`);
    journal.demand(
      (status === "allowed") === (new Set(voters).size === 2),
      `${id} is ${status} on the votes ${voters}`,
    );

    // Only the first of two votes is answered so. If it was said twice, one of them was lost.
    const counted = texts.filter((text) => new RegExp(`Your vote is counted\\W+${id} `).test(text)).length;
    journal.demand(counted <= Math.min(voters.length, 1), `${id} counted a first vote ${counted} times: ${voters}`);
    const versions = copies.filter((copy) => copy.id === id).flatMap(({ message }) => versionsOf(message));
    const shown = new Set(versions.flatMap(({ text }) => /Votes so far: (.+)/.exec(text)?.[1] ?? []));
    for (const voter of shown) journal.demand(voters.includes(voter), `${id} lost the vote of ${voter}`);
    journal.count("votes that had to stay", Math.max(counted, shown.size));
  }
}
