import { eachRequest } from "../../src/api/each-request.js";
import type { Records } from "../../src/ledger/ledger.js";
import { holdsWords, wordsOf } from "../../src/ledger/words.js";
import { passesFilter } from "../../src/model/machine.js";
import type { CardsQuery } from "./protocol.js";

/** Each open tab can have a filter of its own. */
const FILTERS_KEPT = 8;

/** A page asks again after every change, and a request's text never changes, so each is read once for a filter. */
export class PendingFilter {
  private readonly answers = new Map<string, Map<string, boolean>>();

  constructor(private readonly records: Records) {}

  async matching<Listed extends { id: string }>(pending: Listed[], query: CardsQuery): Promise<Listed[]> {
    const words = wordsOf(query.filter);
    if (words.length === 0 && !query.machine && !query.owner) return pending;
    const filter = JSON.stringify([query.filter, query.machine, query.owner]);
    const known = this.answers.get(filter) ?? new Map<string, boolean>();
    const unread = pending.map(({ id }) => id).filter((id) => !known.has(id));
    for await (const request of eachRequest(this.records, unread)) {
      const { id, agent, machine, owner, session, cwd, purpose, command } = request;
      const texts = [id, agent, machine, owner, session, cwd, purpose, command];
      known.set(id, passesFilter(request, query) && holdsWords(words, texts));
    }
    this.remember(filter, new Map(pending.map(({ id }) => [id, known.get(id) ?? false])));
    return pending.filter(({ id }) => known.get(id));
  }

  private remember(filter: string, answers: Map<string, boolean>): void {
    // A map keeps the order of insertion, so this makes the filter its newest.
    this.answers.delete(filter);
    this.answers.set(filter, answers);
    for (const old of [...this.answers.keys()].slice(0, -FILTERS_KEPT)) this.answers.delete(old);
  }
}
