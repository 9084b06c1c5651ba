import { type ListedRule, listRules, readRuleFacts } from "../approvals/rule-list.js";
import { PER_PAGE, pendingReply, revokedReply, rulesReply } from "../cards/lists.js";
import type { ChatEvent } from "../model/channel.js";
import { code, literal, type Message, say } from "../model/message.js";
import type { Audience } from "./audience.js";
import type { Connection } from "./connection.js";
import type { ChatParts } from "./parts.js";
import { actorOf } from "./refusals.js";

/** The pending requests and the rules that a person may see in a chat, and the revoking of such a rule. */
export class ChatLists {
  constructor(
    private readonly parts: ChatParts,
    private readonly connection: Connection,
    private readonly audience: Audience,
  ) {}

  async rules(event: ChatEvent, wanted: { page: number; search?: string[] }, verb: string): Promise<Message> {
    return rulesReply(await this.visibleRules(event), wanted, verb, this.connection.fits);
  }

  async revoke(event: ChatEvent, id: string, verb: string): Promise<Message> {
    const rule = (await this.visibleRules(event)).find((each) => each.id === id);
    const unknown = say("There is no rule with that id. To list them: ", code(`${verb} rules`));
    if (!rule) return unknown;
    if (rule.base)
      return say("That rule is in the base policy, which sayso never writes. Take it out of ", literal(rule.base));
    if (rule.list !== "allowlist") {
      return say(
        "Removing a deny or ask rule allows more, so it is done on the machine: ",
        code(`sayso rules remove ${rule.id}`),
      );
    }
    const revoked = await this.parts.approvals.revoke([id], actorOf(event, this.connection.name));
    return revoked.length > 0 ? revokedReply(rule) : unknown;
  }

  async pending(event: ChatEvent, page: number, verb: string): Promise<Message> {
    const { requests } = this.parts.ledger.read;
    const all = await requests.pendingByExpiry();
    const visible = new Set((await this.audience.visible(event, all)).map(({ id }) => id));
    for (const id of await requests.pendingWithOwnApprovers()) {
      const request = visible.has(id) ? undefined : await requests.get(id);
      if (request && (await this.audience.maySee(event, request))) visible.add(id);
    }
    const mine = all.map(({ id }) => id).filter((id) => visible.has(id));
    const ids = mine.slice((page - 1) * PER_PAGE, page * PER_PAGE);
    const shown = (await requests.pendingAmong(ids)).sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
    return pendingReply(shown, { page, total: mine.length }, verb, this.connection.fits);
  }

  /** The newest grants first. */
  private async visibleRules(event: ChatEvent): Promise<ListedRule[]> {
    const { store, ledger, now } = this.parts;
    const rules = listRules(store.current().policy, await readRuleFacts(ledger.read), now());
    const shown = (await this.audience.visibleRules(event, rules)).filter((rule) => !rule.lapsed);
    return shown.sort((a, b) => (b.grantedAt ?? "").localeCompare(a.grantedAt ?? ""));
  }
}
