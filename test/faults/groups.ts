// Grouped cards in the fault run: reading them, answering them and checking them.
import type { RigMessage } from "../rigs/chat/transcript.js";
import { approversOf, personOf, type Rig, versionsOf } from "./chats.js";
import type { Settled } from "./check-requests.js";
import type { Dice } from "./dice.js";
import type { Stage } from "./stage.js";

interface GroupCopy {
  rig: Rig;
  message: RigMessage;
}

const STATUS_WORDS = { allowed: /Allowed/, denied: /Denied/, expired: /Expired/, withdrawn: /Withdrawn/ };

const membersIn = (text: string) =>
  [...text.matchAll(/^#\d+ (\w{6})(.*)\n\s*work (\w+)/gm)].map(([, id, status, job]) => ({
    id,
    job,
    status: status.trim(),
  }));

const isOpen = ({ message }: GroupCopy) => message.buttons.length > 0;

function groupsIn(rigs: Rig[]): GroupCopy[] {
  const copies = rigs.flatMap((rig) => rig.messages.map((message) => ({ rig, message })));
  return copies.filter(({ message }) => /^\d+ requests from/.test(message.text));
}

/** Presses a button as the card first showed it, as a phone that has missed an edit would. */
function press(copy: GroupCopy, label: RegExp, user = approversOf(copy)[0]) {
  const button = versionsOf(copy.message)[0].buttons.find((each) => label.test(each.label));
  if (button) void copy.rig.click(copy.message, button, user);
}

export class GroupApprovers {
  private readonly nextTryAt = new Map<RigMessage, number>();

  constructor(
    private readonly stage: Stage,
    private readonly dice: Dice,
  ) {}

  answerWhatIsOpen() {
    const { stage, dice } = this;
    for (const copy of groupsIn(stage.rigs).filter(isOpen)) {
      if (Date.now() < (this.nextTryAt.get(copy.message) ?? 0)) continue;
      this.nextTryAt.set(copy.message, Date.now() + dice.between(1500, 3000));
      if (dice.oneIn(3)) press(copy, /^Allow all/, copy.rig.users.mallory);
      const choice = dice.pick(["allow-once", "allow-once", "deny", "open"] as const);
      if (choice === "open") {
        press(copy, /^Open/);
        continue;
      }
      // Only what the message shows is noted as sent, so the checks catch a press that decides anything else.
      const by = { via: copy.rig.platform, person: personOf(copy.rig, approversOf(copy)[0]) };
      for (const { id, job } of membersIn(copy.message.text)) stage.journal.sent.push({ id, job, choice, ...by });
      stage.journal.count("presses for a whole group");
      press(copy, choice === "deny" ? /^Deny all/ : /^Allow all/);
    }
  }
}

/** A copy whose post seemed to fail is brought up to date by one press, which must decide nothing. */
export async function pressUnknownGroups(stage: Stage, known: string[]) {
  const unknown = groupsIn(stage.rigs).filter(
    ({ rig, message }) => !known.includes(`${rig.platform} ${message.chatId} ${message.id}`),
  );
  for (const copy of unknown) press(copy, /^Allow all/);
  await stage.until("a press to update the unknown copies of grouped cards", () => !unknown.some(isOpen));
}

/** A grouped card always shows the same requests, ends with each one's outcome, and never showed another. */
export function checkGroups({ journal, rigs }: Stage, requests: Settled[]) {
  for (const copy of groupsIn(rigs)) {
    journal.count("grouped cards");
    const versions = versionsOf(copy.message).map(({ text }) => membersIn(text));
    const sets = new Set(versions.map((members) => members.map(({ id }) => id).join(" ")));
    const where = `the grouped card of ${[...sets].join(" / ")} on ${copy.rig.platform}`;
    journal.demand(sets.size === 1 && versions[0].length > 1, `${where} changed its requests, or has too few`);
    journal.demand(!isOpen(copy) && versions.at(-1).every(({ status }) => status), `${where} is still open`);
    for (const { id, status } of versions.flat().filter((member) => member.status)) {
      const actual = requests.find((request) => request.id === id)?.status;
      journal.demand(STATUS_WORDS[actual]?.test(status), `${id} is ${actual}, but ${where} showed ${status}`);
    }
  }
}
