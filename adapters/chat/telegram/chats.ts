import type { MessageRef } from "../../../src/model/channel.js";

/**
 * Telegram gives a group a new id when it becomes a supergroup, and numbers its messages afresh. The core goes on
 * knowing it by the configured id, and a message in the new chat carries that chat in its own id, so that an old
 * card's number never reaches a new message.
 */
export class Chats {
  readonly #current = new Map<string, string>();

  /** Where to send what the core addresses to `configured`. */
  current(configured: string): string {
    return this.#current.get(configured) ?? configured;
  }

  track(configured: string): void {
    this.#current.set(configured, this.current(configured));
  }

  /** Says whether this is news about a chat in use. */
  move(configured: string, to: string): boolean {
    if (this.#current.get(configured) !== configured) return false;
    this.#current.set(configured, to);
    return true;
  }

  refOf(chatId: number, messageId: number): MessageRef {
    const chat = String(chatId);
    for (const [configured, current] of this.#current) {
      if (current === chat && configured !== chat) return { chat: configured, id: `${chat}:${messageId}` };
    }
    return { chat, id: String(messageId) };
  }

  address(ref: MessageRef): [chat: string, messageId: number] {
    const [first = "", second] = ref.id.split(":");
    return second === undefined ? [ref.chat, Number(first)] : [first, Number(second)];
  }
}
