import type { Block, Message } from "../model/message.js";

/** Whether a message is within its channel's limits. */
export type Fits = (message: Message) => boolean;

/** Drops items from the end until the message fits. `footer` is told how many are left. */
export function fitted(items: Block[], footer: (shown: number) => Block[], fits: Fits): Message {
  for (let shown = items.length; ; shown--) {
    const message = { blocks: [...items.slice(0, shown), ...footer(shown)] };
    if (shown === 0 || fits(message)) return message;
  }
}
