// Every post passes through here, so every requester takes snapshots. Their code is loaded only when one is due.
import type { ActionRequest, Answer, CommandRequest } from "../protocol/posts.js";
import type { DiffResult } from "../protocol/sessions.js";
import { GapsWanted } from "../protocol/snapshots.js";
import type { StepNews, StepStart } from "../snapshots/recorder.js";
import { areTurnedOff, openSteps, type SnapshotPlaces, type StepOwner, troubleAt } from "../snapshots/standing.js";
import type { TurnDiffQuery } from "../snapshots/turn-diff.js";

export interface SnapshotOptions extends Pick<StepStart, "call" | "waits" | "repeats" | "by"> {
  /** The process that will say when the step has ended, if that is not this one. */
  pid?(): number;
  /** Tells the user, once, that snapshots fail or leave files out. Default: a warning of the process. */
  onNotice?(text: string): void;
}

type AnyPost = CommandRequest | ActionRequest;

const CHANGING_ACTIONS = ["edit", "write", "patch", "tool"];

const recorder = (): Promise<typeof import("../snapshots/recorder.js")> => import("../snapshots/recorder.js");

/** Makes the post. If what it asks for may then go ahead and change a project, a snapshot is taken first. */
export async function postWithSnapshots(
  places: SnapshotPlaces,
  request: AnyPost,
  post: (request: AnyPost) => Promise<Answer>,
  options: SnapshotOptions = {},
): Promise<Answer> {
  if ("action" in request && !CHANGING_ACTIONS.includes(request.action?.type)) return post(request);
  const without = "action" in request ? request : { ...request, snapshots: false };
  if (areTurnedOff(places)) return post(without);
  // A project in trouble is still tried, since that is how its snapshots come back.
  const isTroubled = troubleAt(places.stateDir, request.cwd) !== undefined;
  const send = (posted: AnyPost): Promise<Answer> =>
    post({ ...posted, snapshotting: {} }).catch(async (error: unknown) => {
      if (!(error instanceof GapsWanted)) throw error;
      const gaps = await (await recorder()).findGaps(places.stateDir, error.project, options.by);
      return post({ ...posted, snapshotting: { gaps } });
    });

  const answer = await send(isTroubled ? without : request);
  // A command that runs in another process gets its snapshot there.
  const runsElsewhere = request.resume === "result" && request.pid !== undefined && request.pid !== process.pid;
  if ((answer.status !== "allowed" && answer.status !== "passed") || runsElsewhere) return answer;
  // A command that is left to its agent may now wait at that agent's own dialog.
  const waits = options.waits || (answer.status === "passed" && "command" in request);
  const taken = await takeSnapshot(places.stateDir, request, answer, { ...options, waits });
  if (!taken.snapshot?.failed || isTroubled || !answer.confined || answer.id) return taken;
  // The rules may have let it run only because it could be undone.
  return { ...(await send(without)), snapshot: taken.snapshot };
}

/** The answer, with a snapshot of what it says may change. */
export async function takeSnapshot(
  stateDir: string,
  request: AnyPost,
  answer: Answer,
  options: SnapshotOptions,
): Promise<Answer> {
  const { changes } = answer;
  if (!changes) return answer;
  const { agent, session } = request;
  const tool = "action" in request && request.action.type === "tool" ? `the tool ${request.action.name}` : undefined;
  const label = "command" in request ? request.command : tool;
  const { onNotice = process.emitWarning, pid, ...rest } = options;
  const { beginStep } = await recorder();
  const { notice, ...snapshot } = await beginStep(stateDir, { agent, session, label, changes, pid: pid?.(), ...rest });
  if (notice) onNotice(notice);
  return { ...answer, snapshot };
}

/** Takes any snapshot that the news calls for: for one step, one call of a tool, or all of a session's open steps. */
export async function tellSnapshots(
  stateDir: string,
  which: StepOwner & { id?: string },
  news: StepNews,
  by?: number,
): Promise<void> {
  const open = openSteps(stateDir, which);
  if (open.length > 0) await (await recorder()).noteSteps(stateDir, open, news, by);
}

/** `turnDiff`, for a hook. A step counts once it has ended, so at a turn's end this comes after `tellSnapshots`. */
export async function loadTurnDiff(places: SnapshotPlaces, query: TurnDiffQuery): Promise<DiffResult> {
  return (await recorder()).turnDiff(places, query);
}
