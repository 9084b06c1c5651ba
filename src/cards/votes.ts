// The lines of a card that needs votes.
import { clip } from "../base/visible.js";
import { type Block, bold, brief, code, line, type Message, type Span, say } from "../model/message.js";
import type { Request, Voted } from "../model/request.js";
import { MAX_MENTIONS, MENTION_MAX_CHARS, mentionSpans, type Poll, quorumsText } from "../model/votes.js";

const VOTES_MAX_CHARS = 140;
const NEEDS_MAX_CHARS = 140;
const LABELS_CHARS = 60;

function votesSpan({ votes }: Poll): Span {
  const counted = new Set(votes.filter(({ counts }) => counts).map(({ name }) => name));
  const lapsed = votes.filter(({ name }) => !counted.has(name)).map(({ name }) => `${name} (no longer counts)`);
  return brief([...counted, ...lapsed].join(", "), VOTES_MAX_CHARS);
}

const needsText = ({ missing }: Poll): string => clip(quorumsText(missing), NEEDS_MAX_CHARS);

/** Who has allowed it, and while it is pending, what it still needs and from whom. */
export function voteLines({ poll, outcome }: Request): Block[] {
  if (!poll) return [];
  const hasVotes = poll.votes.length > 0;
  const votes = hasVotes ? [line(bold(outcome ? "Votes:" : "Votes so far:"), " ", votesSpan(poll))] : [];
  if (outcome) return votes;
  return [
    ...votes,
    line(bold(hasVotes ? "Still needs:" : "Needs:"), ` ${needsText(poll)}`),
    ...(poll.awaited.length > 0 ? [line(bold("Waiting for:"), " ", ...mentionSpans(poll.awaited))] : []),
  ];
}

/** A stand-in that takes as much room as `voteLines` ever can. */
export function roomForVotes({ poll }: Request): Block[] {
  if (!poll) return [];
  const mentions = Array.from({ length: MAX_MENTIONS + 4 }, () => [code("x".repeat(MENTION_MAX_CHARS)), ", "]);
  return [line(code("x".repeat(VOTES_MAX_CHARS + NEEDS_MAX_CHARS + LABELS_CHARS)), " ", ...mentions.flat())];
}

export function voteLabel({ vote }: Pick<Voted, "vote">): string {
  return vote === "counted" ? "🗳 Your vote is counted" : "You had already voted";
}

export function votedReply(voted: Voted): Message {
  const { id, poll } = voted.request;
  return say(bold(voteLabel(voted)), `. ${id} still needs ${needsText(poll)}.`);
}
