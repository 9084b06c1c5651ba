import type { NextCard } from "../ledger/cards.js";

/** Whose turn a card takes. Notices share one, and so do the edits that no person caused. */
function ownerOf({ ref, agent }: NextCard): string {
  if (ref) return "edits";
  return agent === undefined ? "notices" : `agent ${agent}`;
}

/** Shares one chat fairly. */
export class Turns {
  /** Those that were served longest ago come first. */
  private served: string[] = [];

  /** Edits that a person waits for, and then whoever has gone longest without a turn. */
  inOrder(cards: readonly NextCard[]): NextCard[] {
    const owners = new Set(cards.map(ownerOf));
    this.served = this.served.filter((owner) => owners.has(owner));
    const rank = (card: NextCard): number => (card.ref && !card.canWait ? -2 : this.served.indexOf(ownerOf(card)));
    return cards.toSorted((a, b) => rank(a) - rank(b) || a.seq - b.seq);
  }

  take(card: NextCard): void {
    const owner = ownerOf(card);
    this.served = [...this.served.filter((each) => each !== owner), owner];
  }
}
