import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";
import type { Sandbox } from "../../support/sandbox.js";
import { waitFor } from "../../support/wait.js";

const PATIENCE_MS = 60_000;

/** Steers the one session that the sandbox's daemon has heard of. */
export function steer(box: Sandbox) {
  function row(sql: string) {
    const ledger = new DatabaseSync(join(box.stateDir, "ledger.sqlite"), { readOnly: true });
    try {
      return ledger.prepare(sql).get() as Record<string, string> | undefined;
    } finally {
      ledger.close();
    }
  }
  const session = () => waitFor(() => row("select session from sessions")?.session);
  async function call(method: string, what: string, body?: object) {
    const answer = await box.call("operator", method, `/v1/sessions/${await session()}/${what}`, body);
    expect(answer).toMatchObject({ status: 200 });
    return answer.body;
  }
  function follow(id: string) {
    const until = (isSo: (reply) => boolean) =>
      waitFor(async () => {
        const { body } = await box.call("operator", "GET", `/v1/replies/${id}`);
        return isSo(body) && body;
      }, PATIENCE_MS);
    return {
      settled: () => until(({ state }) => state === "delivered" || state === "failed"),
      says: (why: RegExp) => until((reply) => why.test(reply.why ?? "")),
    };
  }
  return {
    session,
    reaches: (state: string) => waitFor(() => row("select state from sessions")?.state === state, PATIENCE_MS),
    say: async (text: string) => follow((await call("POST", "say", { text })).id),
    /** The latest reply, however it was given. */
    latest: async () => follow(await waitFor(() => row("select id from replies order by seq desc")?.id)),
    stop: () => call("POST", "stop", {}),
    diff: () => call("GET", "diff"),
  };
}
