// What the courier is handed: where its errands come from, and what each agent program allows.
import type { Resume } from "../../config/schema.js";
import type { DiffResult, ReplyReport, SessionReport, TakenReplies } from "../../protocol/sessions.js";
import type { CommandSetting } from "../waking/command.js";
import type { ParkedRun } from "../waking/parked-run.js";
import type { Mods } from "./mods.js";
import type { LocalSession, RunRecord } from "./run-record.js";

export interface ErrandSource {
  isHub: boolean;
  take(name: LocalSession): Promise<TakenReplies["replies"]>;
  reportReply(id: string, report: ReplyReport): Promise<void>;
  reportSession(report: SessionReport): Promise<void>;
  answerDiff(id: string, result: DiffResult): Promise<void>;
  /** Why this machine takes no replies, if it takes none. */
  refusal?(): string | undefined;
  /** How to resume the session. `cwd` is for one of which no hook has written. Undefined without a `resume` entry. */
  meansFor(name: LocalSession): Promise<{ resume: Resume; setting: CommandSetting; cwd?: string } | undefined>;
  /** Whether a parked request is resuming the session, where that leaves no file in `resuming/`. */
  isResuming?(name: LocalSession): Promise<boolean>;
}

/** The process that holds a session. */
export interface SessionHolder {
  isWorking: boolean;
  /** Hands it a user's message, and resolves once it has that. Absent if there is no way in. */
  submit?(text: string): Promise<void>;
  /** Why there is none. */
  obstacle?: string;
  /** Ends its turn. False if there was none to end. */
  interrupt?(): Promise<boolean>;
}

export interface ProgramWays {
  /**
   * Undefined if no process holds the session. `seemsBusy` is what its reports say, and Esc sends no report.
   */
  find(run: RunRecord, seemsBusy: boolean, mods: Mods): Promise<SessionHolder | undefined>;
  /** What a resume command must take over from the run. Throws the reason if it would have more freedom. */
  limits(run: RunRecord, entry: string[]): ParkedRun;
  /** The text, with nothing left in it that the program would act on by itself. */
  asText(text: string): string;
  /** Whether a resume command starts this program. */
  isStartedBy(entry: string[]): boolean;
}

/** By the names that `sayso hook` takes. */
export type CourierPrograms = ReadonlyMap<string, ProgramWays>;
