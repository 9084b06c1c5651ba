import { setImmediate as nextTurn } from "node:timers/promises";
import type { Records } from "../ledger/ledger.js";
import type { Request } from "../model/request.js";

/** Reads requests one at a time, since each can be large, and lets other callers be served in between. */
export async function* eachRequest({ requests }: Records, ids: readonly string[]): AsyncGenerator<Request> {
  for (const id of ids) {
    const request = await requests.get(id);
    if (request) yield request;
    await nextTurn();
  }
}
