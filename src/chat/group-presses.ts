// What the buttons of a grouped card do.

import { messageOf } from "../base/error.js";
import { type GroupAction, groupReply, parseGroupButton } from "../cards/group.js";
import { brief, decidedReply } from "../cards/replies.js";
import type { Records } from "../ledger/ledger.js";
import type { Address, Press } from "../model/channel.js";
import type { Group } from "../model/group.js";
import { type Message, say } from "../model/message.js";
import type { Actor, Request } from "../model/request.js";
import type { Access } from "./access.js";
import type { Connection } from "./connection.js";
import type { ChatParts } from "./inbox.js";

export interface PressedGroup extends Group {
  action: GroupAction;
}

/** Undefined for any other button. */
export async function pressedGroup({ groups }: Records, data: string): Promise<PressedGroup | undefined> {
  const button = parseGroupButton(data);
  return button && { ...(await groups.get(button.id)), action: button.action };
}

export class GroupPresses {
  constructor(
    private readonly parts: ChatParts,
    private readonly connection: Connection,
    private readonly access: Access,
    private readonly cardChanged: () => void,
  ) {}

  /** The caller has checked that this person may decide each of the members. */
  async press(press: Press, group: PressedGroup, by: Actor): Promise<Message> {
    const { action, members } = group;
    if (typeof action === "number") return this.open(group, action, await this.track(press, group));
    // Best effort: tidying a card must not stand in the way of a decision.
    await this.track(press, group).catch(() => undefined);

    // A rule that wants votes may have come since the card was posted, and this card does not show what it asks.
    const pressed = members.filter(({ request }) => action === "deny" || request.outcome || !request.poll);
    let needVotes = members.length - pressed.length;
    const endings = await Promise.allSettled(
      pressed.map(({ request }) => this.parts.approvals.decide(request.id, { name: action }, by)),
    );
    const decided: Request[] = [];
    const failures: unknown[] = [];
    for (const ending of endings) {
      if (ending.status === "rejected") failures.push(ending.reason);
      else if ("vote" in ending.value) needVotes++;
      else if (ending.value.won) decided.push(ending.value.request);
    }
    if (failures.length === 0)
      return groupReply(action, decided, members.length - decided.length - needVotes, needVotes);
    const counts = `${decided.length} decided, but ${failures.length} did not work`;
    return say(`⚠️ ${counts}, and you can try again: `, brief(messageOf(failures[0]), 600));
  }

  private async open({ members }: Group, number: number, address: Address | undefined): Promise<Message> {
    const request = members.find((member) => member.number === number)?.request;
    if (!request) return say("That card has no such request.");
    if (request.outcome) return decidedReply({ won: false, request: { ...request, outcome: request.outcome } });
    if (!address) return say(`Cards no longer go to this chat, so ${request.id} cannot be opened here.`);
    const isNew = await this.parts.ledger.write(async ({ cards }) => {
      if (await cards.has(address, request.id)) return false;
      await cards.add([address], { requestId: request.id, alone: true });
      return true;
    });
    this.cardChanged();
    return say(`#${number} ${isNew ? "is coming as" : "already has"} a card of its own: ${request.id}`);
  }

  /** Where the pressed message is. A copy that the ledger does not know is taken in, so that it too is kept up to date. */
  private async track(press: Press, { id }: Group): Promise<Address | undefined> {
    const { ledger } = this.parts;
    const [channel, ref] = [this.connection.name, { chat: press.chat, id: press.messageId }];
    // A press can overtake the record of the post that it answers.
    const sending = this.connection.callsEnded(ref.chat);
    const known = await ledger.read.cards.at(channel, ref);
    if (known) return known;
    await sending;
    const here = await this.access.configuredChat(press);
    if (!here) return undefined;
    const card = await ledger.write(async ({ cards }) => {
      if (!(await cards.at(channel, ref))) await cards.adoptGroup({ channel, target: here.target }, id, ref);
      return cards.at(channel, ref);
    });
    this.cardChanged();
    return card;
  }
}
