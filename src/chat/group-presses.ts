// What the buttons of a grouped card do.

import { type GroupAction, groupReply, parseGroupButton } from "../cards/group.js";
import { tooLateReply } from "../cards/replies.js";
import type { Records } from "../ledger/ledger.js";
import type { Actor } from "../model/actor.js";
import type { Address, Press } from "../model/channel.js";
import type { Group } from "../model/group.js";
import { type Message, say } from "../model/message.js";
import type { Audience } from "./audience.js";
import type { Connection } from "./connection.js";
import type { ChatParts } from "./parts.js";
import { cardAt } from "./replied-to.js";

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
    private readonly audience: Audience,
    private readonly cardChanged: () => void,
  ) {}

  /** The caller has checked that this person may decide each of the members. */
  async press(press: Press, group: PressedGroup, by: Actor): Promise<Message> {
    const { action, members } = group;
    if (typeof action === "number") return this.open(group, action, await this.track(press, group));
    // Best effort: tidying a card must not stand in the way of a decision.
    await this.track(press, group).catch(() => undefined);
    const ids = members.map(({ request }) => request.id);
    return groupReply(action, await this.parts.approvals.decideTogether(ids, action, by));
  }

  private async open({ members }: Group, number: number, address: Address | undefined): Promise<Message> {
    const request = members.find((member) => member.number === number)?.request;
    if (!request) return say("That card has no such request.");
    if (request.outcome) return tooLateReply(request);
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
    const known = await cardAt(ledger.read, this.connection, ref);
    if (known) return known;
    const here = await this.audience.configuredChat(press);
    if (!here) return undefined;
    const card = await ledger.write(async ({ cards }) => {
      if (!(await cards.at(channel, ref))) await cards.adoptGroup({ channel, target: here.target }, id, ref);
      return cards.at(channel, ref);
    });
    this.cardChanged();
    return card;
  }
}
