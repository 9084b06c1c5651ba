// Messages about requests that nobody has answered. They only name each one, and so have no buttons.
import { askerSpans } from "../model/asker.js";
import { type Block, bold, brief, code, line, type Message } from "../model/message.js";
import type { Request } from "../model/request.js";
import { type Fits, fitted } from "./fitting.js";

export const MAX_NAMED = 8;

const counted = (total: number): string => (total === 1 ? "1 request" : `${total} requests`);

function listing(title: Block, named: readonly Request[], total: number, advice: Block, fits: Fits): Message {
  // Where all have expired, the title says so.
  const anyPending = named.some(({ outcome }) => !outcome);
  const items = named.map((request) => {
    const mark = anyPending && request.outcome ? " · expired" : "";
    return line(code(request.id), " ", ...askerSpans(request), ": ", brief(request.command, 80), mark);
  });
  const footer = (lines: number): Block[] => {
    const unnamed = total - (lines - 1);
    return unnamed > 0 ? [line(`And ${unnamed} more.`), advice] : [advice];
  };
  return fitted([title, ...items], footer, fits);
}

export function reminder(named: readonly Request[], total: number, verb: string, fits: Fits): Message {
  const advice = line("Answer on the cards above. ", code(verb.replace(/ .*/, "")), " lists all that is pending.");
  return { ...listing(line(bold(`⏰ Still waiting: ${counted(total)}`)), named, total, advice, fits), reminds: true };
}

/** `named` has the pending requests first, and then those that have expired. */
export function outageNotice(named: readonly Request[], total: number, fits: Fits): Message {
  if (named.every(({ outcome }) => outcome)) {
    const title = line(bold(`🔌 sayso was offline, and ${counted(total)} expired`));
    return listing(
      title,
      named,
      total,
      line("An answer from that time did not arrive. The agent has to ask again."),
      fits,
    );
  }
  const title = line(bold("🔌 sayso was offline. If you answered a card meanwhile, press again"));
  const advice = line("A card changes as soon as its answer has arrived.");
  return { ...listing(title, named, total, advice, fits), reminds: true };
}

export function unseenNotice(named: readonly Request[], total: number, fits: Fits): Message {
  const title = line(bold(`⌛ ${counted(total)} expired before a card could be posted here`));
  return listing(title, named, total, line("Nothing was allowed. The agent has to ask again."), fits);
}
