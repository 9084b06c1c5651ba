import { kindAndJob } from "../../adapters/agents/parking/run-settings.js";
import { exitStatusOf, signalStatus } from "../base/bash.js";
import { SaysoError } from "../base/error.js";
import { quoteWords } from "../base/quote.js";
import { uniqueId } from "../base/unique-id.js";
import { visible } from "../base/visible.js";
import { SaysoClient } from "../client/client.js";
import { confining, noticeOnce } from "../client/confinement.js";
import { startAllowed } from "../client/start.js";
import type { Locations } from "../config/state.js";
import { targetVariablesIn } from "../judge/target-variables.js";
import type { Answer, CommandRequest, RequestKind } from "../protocol/posts.js";
import { EXIT, INTERRUPTS } from "./exit.js";

export interface RunOptions {
  command?: string;
  agent?: string;
  session?: string;
  kind?: RequestKind;
  purpose?: string;
  detach?: boolean;
}

const tell = (text: string): void => console.error(`sayso: ${visible(text)}`);

/** Resolves with the status to exit with. */
export async function run(locations: Locations, words: string[], options: RunOptions): Promise<number> {
  if ((options.command === undefined) === (words.length === 0)) {
    throw new SaysoError("usage", "give either -c 'TEXT' or -- PROGRAM ARGS...");
  }
  const ofRun = kindAndJob();
  const { agent, session, kind = ofRun.kind, purpose, command = quoteWords(words) } = options;
  const cwd = process.cwd();
  const env = await inheritedBy(command, cwd);
  const client = new SaysoClient(locations);
  const asked = {
    command,
    cwd,
    env,
    agent,
    session,
    kind,
    job: ofRun.job,
    purpose,
    callId: uniqueId(),
    byPerson: true,
  };
  const request: CommandRequest = { ...asked, ...(await confining(client.stateDir, asked)) };

  const interrupt = new AbortController();
  let onSignal = (signal: NodeJS.Signals): void => interrupt.abort(signal);
  for (const signal of INTERRUPTS) process.on(signal, () => onSignal(signal));
  const onPending = ({ id }: Answer): void => tell(`waiting for a person to decide on request ${id}`);
  let wasPaused = false;
  const onPaused = (): void => {
    if (!wasPaused) tell("a person has paused this session; waiting until it is continued");
    wasPaused = true;
  };
  let answer: Answer;
  try {
    // A pause makes no request that could be handed to a background process, so it is waited out here.
    const pausing = { signal: interrupt.signal, pausedTimeoutMs: Number.POSITIVE_INFINITY, onPaused };
    const always = { ...pausing, snapshot: { onNotice: tell } };
    answer = await client.wait(request, { ...always, ...(options.detach ? { timeoutMs: 0 } : { onPending }) });
    if (answer.status === "pending" && options.detach) {
      const { detach, keepsLimits } = await import("./detach.js");
      if (keepsLimits(client, request, answer.id ?? "")) {
        console.log(visible(await detach(client, request, pausing)));
        return 0;
      }
      tell("not detaching, since a resumed run would lose this run's limits; resume.log says which");
      answer = await client.wait(request, { ...always, onPending });
    }
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    return signalStatus(interrupt.signal.reason);
  }

  if (answer.status !== "allowed") {
    tell(answer.message);
    return answer.status === "expired" ? EXIT.expired : EXIT.denied;
  }
  const notice = noticeOnce(client.stateDir, request);
  if (notice) tell(notice);
  const bash = startAllowed(client, request, answer);
  onSignal = (signal) => void bash.kill(signal);
  return exitStatusOf(bash).finally(() => client.finished(answer));
}

/** The analyser takes a while to load, so that is done only where a variable could matter. */
async function inheritedBy(command: string, cwd: string): Promise<CommandRequest["env"]> {
  const candidates = targetVariablesIn(process.env, command);
  if (Object.keys(candidates).length === 0) return undefined;
  const { variablesReadBy } = await import("../judge/inherited.js");
  return variablesReadBy({ command, cwd, path: process.env.PATH ?? "" }, candidates);
}
