import { press, pressWidest } from "./approvers.js";
import { approversOf, type Copy, cardPosts, copiesIn, isOpen, outcomeIn, versionsOf } from "./chats.js";
import type { Settled } from "./check-requests.js";
import type { Stage } from "./stage.js";

/** A killed daemon's last call may reach the platform just after the kill was noted. */
const LATE_CALL_MS = 1000;

/** The posts of this card whose answer sayso may never have recorded: failed, or a chat's last before a break. */
function doubtfulPosts(stage: Stage, { message, id }: Copy, ofPlatform: ReturnType<typeof cardPosts>) {
  const posts = ofPlatform.filter(({ chat }) => chat === String(message.chatId));
  return posts.filter(({ request, status, at }, index) => {
    if (request !== id) return false;
    const nextAt = posts[index + 1]?.at ?? Number.POSITIVE_INFINITY;
    const cutOff = stage.journal.breaks.some((broke) => at - LATE_CALL_MS <= broke && broke <= nextAt + LATE_CALL_MS);
    return status !== 200 || cutOff;
  });
}

/**
 * A post that landed but whose answer was lost can leave a copy that sayso does not know. There may be no others, and
 * one press must bring each up to date. The checks that follow show that the press decided nothing.
 */
export async function pressUnknownCopies(stage: Stage, known: string[]) {
  const { journal } = stage;
  const unknown = copiesIn(stage.rigs).filter(
    ({ rig, message }) => !known.includes(`${rig.platform} ${message.chatId} ${message.id}`),
  );
  journal.count("copies that sayso did not know", unknown.length);
  // The posts are read only once. This process carries the hubs' database lines, so a long pause here would depose them.
  const posts = new Map(stage.rigs.map((rig) => [rig, cardPosts(rig)]));
  for (const copy of unknown) {
    const twins = unknown.filter(({ id, message }) => id === copy.id && message.chatId === copy.message.chatId);
    const excused = twins.length <= doubtfulPosts(stage, copy, posts.get(copy.rig)).length;
    journal.demand(excused, `sayso does not know a copy of ${copy.id} on ${copy.rig.platform}, and has no excuse`);
    // The hasty agent's request may have expired, and "always" is then a real grant for next time.
    if (journal.jobs.get(copy.job).agent === "hasty") press(copy, "allow-once", approversOf(copy)[0]);
    else pressWidest(copy, approversOf(copy)[0]);
  }
  const open = () => unknown.filter(isOpen).map(({ id, rig }) => `${id} on ${rig.platform}`);
  await stage.until(
    () => `a press to update the copies of ${open()}`,
    () => open().length === 0,
  );
}

/** Every copy shows its request's outcome, and never showed another. */
export function checkCards(stage: Stage, requests: Settled[]) {
  const { journal } = stage;
  for (const copy of copiesIn(stage.rigs)) {
    const { id, rig, message } = copy;
    const outcome = requests.find((request) => request.id === id)?.outcome;
    const shown = versionsOf(message).map(({ text }) => outcomeIn(text));
    const settled = shown.slice(shown.findIndex(Boolean));
    journal.count(`cards on ${rig.platform}`);
    journal.demand(
      outcome && !isOpen(copy) && settled.every((each) => each === outcome),
      `${id} is ${outcome}, but its card on ${rig.platform} showed ${shown.map((each) => each ?? "pending")}`,
    );
  }
  for (const rig of stage.rigs) {
    journal.demand(rig.unhandled.length === 0, `${rig.platform} has no route for ${rig.unhandled}`);
  }
}
