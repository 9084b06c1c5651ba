// Whoever owns the database can rewrite a whole chain, but not a hash that is already in a chat.
import { DAY } from "../base/duration.js";
import type { Routing } from "../config/routing.js";
import { linkText, ORIGIN } from "../ledger/chain/hash.js";
import type { Ledger } from "../ledger/ledger.js";
import { code, line } from "../model/message.js";

const dayOf = (at: number): number => Math.floor(at / DAY);

/** Posts the audit trail's newest hash once in each UTC day. */
export class DailyHash {
  private doneOn: number | undefined;

  constructor(private readonly parts: { ledger: Ledger; routing: Routing; now(): number }) {}

  async tick(): Promise<void> {
    const { ledger, routing, now } = this.parts;
    const at = now();
    if (dayOf(at) === this.doneOn) return;
    const addresses = routing.hashAddresses();
    if (addresses.length === 0) return;
    // The entry and the message are saved together, so neither a restart nor a takeover repeats or skips a day.
    await ledger.write(async ({ audit, chain, cards }) => {
      const latest = await chain.newest("hash");
      if (latest && dayOf(latest.at) === dayOf(at)) return;
      const why = `to ${addresses.map(({ channel, target }) => `${channel} ${target.id}`).join(", ")}`;
      await audit.add([{ at, event: "hash", outcome: "sent", why }]);
      const { head = ORIGIN } = await chain.end();
      const blocks = [
        line(`🔏 The audit trail's hash on ${new Date(at).toISOString().slice(0, 10)} (UTC). To check the trail:`),
        line(code(`sayso audit verify --against ${linkText(head)}`)),
      ];
      await cards.add(addresses, { notice: { blocks } });
    });
    this.doneOn = dayOf(at);
  }
}
