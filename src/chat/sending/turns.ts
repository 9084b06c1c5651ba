import type { NextCard } from "../../ledger/cards.js";
import { poolOf } from "../../model/ci-run.js";

/**
 * Whose turn a card takes. Edits share one turn, answers to typed text another, and each machine's notices a third. A
 * hub's machine has one turn for its cards however many agents it names, so those get a second, inner turn.
 */
function turnsOf({ ref, machine, agent, about, under }: NextCard): string[] {
  if (ref) return ["edits"];
  if (under !== undefined) return ["answers"];
  if (agent === undefined) return [`notices ${poolOf(about?.machine) ?? ""}`];
  const pool = `machine ${poolOf(machine)}`;
  return machine === undefined ? [`agent ${agent}`] : [pool, `machine ${machine} agent ${agent}`];
}

/** Shares one chat fairly. */
export class Turns {
  /** Those that were served longest ago come first. */
  private served: string[] = [];

  /** Edits that a person waits for, and then whoever has gone longest without a turn. */
  inOrder(cards: readonly NextCard[]): NextCard[] {
    const waiting = new Set(cards.flatMap(turnsOf));
    this.served = this.served.filter((turn) => waiting.has(turn));
    const places = new Map(this.served.map((turn, place) => [turn, place]));
    const ranked = cards.map((card) => {
      const [outer = -1, inner = -1] = turnsOf(card).map((turn) => places.get(turn));
      return { card, outer: card.ref && !card.canWait ? -2 : outer, inner };
    });
    ranked.sort((a, b) => a.outer - b.outer || a.inner - b.inner || a.card.seq - b.card.seq);
    return ranked.map(({ card }) => card);
  }

  take(card: NextCard): void {
    const taken = turnsOf(card);
    this.served = [...this.served.filter((turn) => !taken.includes(turn)), ...taken];
  }
}
