// One turn of an agent that is built on a framework, from the report of its start to the report of its end.
import { resolve } from "node:path";
import { messageOf } from "../base/error.js";
import { keptOfReport, type SessionReport } from "../protocol/sessions.js";
import { AgentTurn, type TurnOwner } from "./agent-turn.js";
import { SaysoClient } from "./client.js";

/** By default the agent is `main`, the session a new UUID, and `cwd` this process's directory. */
export interface RunTurnOptions extends Partial<TurnOwner>, Pick<SessionReport, "byPerson"> {
  /** What the agent was asked, for notices and the list of sessions. */
  prompt?: string;
  /** Aborting it withdraws the turn's requests, and ends its commands. */
  signal?: AbortSignal;
  client?: SaysoClient;
}

export interface TurnOutcome {
  /** `stopped` is a person's stop, and `aborted` the caller's signal. */
  status: "finished" | "stopped" | "aborted";
  /** The agent's last words, or a sentence that says why there are none. */
  text: string;
}

/** Calls `work`, which runs the agent and gives its last words. If that fails, the failure is reported and thrown. */
export async function runTurn(
  options: RunTurnOptions,
  work: (turn: AgentTurn) => Promise<string | undefined>,
): Promise<TurnOutcome> {
  const { client = new SaysoClient(), agent = "main", session = crypto.randomUUID(), signal } = options;
  const named = { agent, session, cwd: resolve(options.cwd ?? ".") };
  // A report allows nothing, so a turn goes on without it. Its first call of a tool then tells the model what is wrong.
  const report = (event: SessionReport["event"], text?: string, byPerson?: boolean): Promise<unknown> =>
    client.reportSession({ ...named, event, text: keptOfReport({ event, text }), byPerson }).catch(() => undefined);
  await report("started", options.prompt, options.byPerson);
  await client.expectReplies(named).catch(() => undefined);

  const turn = new AgentTurn(client, { ...named, kind: options.kind }, signal);
  const begin = async (): Promise<string | undefined> => (signal?.aborted ? undefined : work(turn));
  const [result] = await Promise.allSettled([begin()]);
  await turn.close();
  // Each framework has its own error for an abort, and some have none.
  if (turn.stopped) {
    await report("stopped");
    return { status: "stopped", text: "A person stopped this session." };
  }
  if (signal?.aborted) {
    await report("quit");
    return { status: "aborted", text: "The turn was aborted." };
  }
  if (result.status === "rejected") {
    await report("failed", messageOf(result.reason));
    throw result.reason;
  }
  await report("finished", result.value);
  return { status: "finished", text: result.value ?? "" };
}
