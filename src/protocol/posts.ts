import type { Confining, Profile } from "./confinement.js";
import type { Pushing } from "./pushes.js";
import type { Changeable, Snapshotting, TakenSnapshot } from "./snapshots.js";

export type RequestKind = "interactive" | "cron" | "subagent";

/**
 * What a requester wants in place of a card while the policy only observes. `pass` is for an agent whose own approvals
 * follow, `allow` for a program that has none, and `ask` for a place where sayso has replaced them.
 */
export type IfObserved = "pass" | "allow" | "ask";

/** The body of `POST /v1/requests`. */
export interface CommandRequest extends Confining {
  command: string;
  /** The absolute directory in which the command will run. */
  cwd: string;
  /** Whose rules apply. Default `main`. */
  agent?: string;
  /** In CI, the typed client's default is the job. */
  session?: string;
  kind?: RequestKind;
  /** What cards and grants call a cron job. The typed client's default is SAYSO_JOB. */
  job?: string;
  /** The PATH that the command will run with. Default: the daemon's. */
  path?: string;
  /** The variables that it inherits and that pick what it acts on, such as `AWS_PROFILE`. They are part of the request. */
  env?: Record<string, string>;
  /** Why, in the agent's words. Without a session of the caller's own, it is part of the request. */
  purpose?: string;
  /** It will run outside the agent's sandbox. */
  unsandboxed?: boolean;
  /** The agent itself has stopped to ask, about leaving its sandbox or for a rule of its own. Only a person can allow it. */
  prompted?: boolean;
  /** The agent will ask so once sayso has allowed it. A card then offers no grant, and its approval answers both. */
  willPrompt?: boolean;
  /** The agent may ask to leave its sandbox. Where it would need a card for what that bars, it is told to do so. */
  sandboxBars?: SandboxBars;
  /** The typed client's default is `allow`. */
  ifObserved?: IfObserved;
  /** Seconds to hold the card back, while somebody at the keyboard may answer. */
  cardAfter?: number;
  /** The typed client fills this in. */
  snapshotting?: Snapshotting;
  /** And this, for a command that may push. */
  pushing?: Pushing;
  /** Names one attempt to run, so that an answer lost with its connection is given again. */
  callId?: string;
  /** Seconds to hold the answer while the request is pending. */
  wait?: number;
  /** Wake the session later: when the request is settled, or when the command's result is reported. */
  resume?: "decision" | "result";
  /** Where the agent was started; its resume command runs there. */
  sessionDir?: string;
  /** `decision`: the agent's process, which must end before it is resumed. `result`: the process that will report. */
  pid?: number;
  /**
   * Through a hub: whether this machine can resume the session. Giving it says that a process here will come for the
   * news. Left out, the client starts that process and fills it in.
   */
  resumable?: boolean;
}

/** What an agent's own sandbox does not let a command do. */
export interface SandboxBars {
  /** Write to a repository's `.git`. */
  git: boolean;
  network: boolean;
}

export interface Question {
  question: string;
  header?: string;
  options: { label: string; description?: string }[];
  /** Several options may be chosen. */
  multiple?: boolean;
}

/** What an agent asks for, other than a shell command. A relative path starts from the request's `cwd`. */
export type Action =
  | { type: "edit"; path: string; edits: { oldText: string; newText: string; all?: boolean }[] }
  | { type: "write"; path: string; content: string }
  /** In the form that Codex's apply_patch takes, from `*** Begin Patch` on. */
  | { type: "patch"; patch: string }
  | { type: "read"; path: string }
  | { type: "fetch"; urls: string[]; prompt?: string }
  | { type: "search"; query: string }
  /**
   * A confined command opens a connection. `privateAddress` is where the host leads, if that is this machine or a
   * private network, and `listener` the program that listens there.
   */
  | { type: "connect"; host: string; port: number; privateAddress?: string; listener?: string; forCommand?: string }
  /** `server` is absent for a tool of the agent's own. */
  | { type: "tool"; server?: string; name: string; input: unknown }
  | { type: "question"; questions: Question[] }
  | { type: "plan"; plan: string };

/** The body of `POST /v1/requests`, with an action in place of the command. */
export interface ActionRequest
  extends Omit<
    CommandRequest,
    "command" | "env" | "pushing" | "unsandboxed" | "prompted" | "willPrompt" | "sandboxBars" | keyof Confining
  > {
  action: Action;
  /**
   * The agent has not said that it would ask. Only deny rules, ask rules and the guard are applied, and what none of
   * them stops is `passed`.
   */
  screen?: boolean;
}

export interface Answer {
  /** Only `allowed` means run it, now and once. `passed` answers a `screen` or `ifObserved: "pass"`, and leaves the decision to the agent. */
  status: "allowed" | "denied" | "pending" | "expired" | "passed";
  /** With `allowed` or `passed`: it would have asked, but the policy only observes. */
  observed?: true;
  /** For a question: the chosen labels, or the approver's own words, for each of its questions in order. */
  answers?: string[][];
  /** With `denied`: the command that a person wants run in this one's place. Post it as any other. */
  instead?: string;
  /** For a plan: it was approved with edits allowed. */
  editsAllowed?: boolean;
  /** For a connection that is `allowed`: a person allowed it once, and no rule covers the next. */
  once?: true;
  /** With `pending`: only sayso's approvers may answer, so the agent's own dialog must not be opened for it. */
  keyboard?: false;
  /** With `pending`: a person has paused the session. There is no request to show or to park, so post again. */
  paused?: true;
  /** With `denied`: a person has stopped the session, so its turn should end. */
  stopped?: true;
  /** A person's reply waits for this session. */
  hasReplies?: true;
  /** With `allowed`: it may run only under `profile`. With `pending`: so it must, if the keyboard allows it. */
  confined?: true;
  profile?: Profile;
  /** For a post with `snapshotting`, unless it only looks: what to take a snapshot of before it goes ahead. */
  changes?: Changeable;
  /** The snapshot that the typed client has taken. */
  snapshot?: TakenSnapshot;
  id?: string;
  reason?: string;
  /** For the model: what happened and what to do next. */
  message: string;
}

/** The answer to a command, or to an action without `screen`, unless it has `ifObserved: "pass"`. */
export interface UnscreenedAnswer extends Answer {
  status: Exclude<Answer["status"], "passed">;
}

export interface CommandResult {
  exitCode: number;
  output: string;
}
