// What passes between `sayso hook` and a plugin of sayso's that runs inside an agent.

/** `sayso install` writes these into the plugin's first line. */
export interface PluginSettings {
  /** The shell lines for an event that decides, for one after a tool, and for one that reports. */
  gate: string;
  after: string;
  /** Absent with `--shell-only`. */
  report?: string;
  /** Where a courier may be listening. */
  sockets: string[];
  /** It is the same for two copies that ask one daemon, as one agent, about the same tools. */
  duty: string;
}

/** The fields have the names that other agents give their hooks, so that the hook reads them all alike. */
export interface PluginEvent {
  session_id: string;
  cwd: string;
  /** Set for a subagent. `session_id` is then its parent's. */
  agent_id?: string;
}

export interface ToolEvent extends PluginEvent {
  tool_name: string;
  tool_input: unknown;
  tool_use_id: string;
}

export interface TurnEvent extends PluginEvent {
  hook_event_name: "UserPromptSubmit" | "Stop" | "StopFailure" | "SessionEnd" | "Notification";
  /** What began the turn. */
  prompt?: string;
  /** The agent has prompted itself, as when a background job ends. */
  by_agent?: boolean;
  /** The mode that a resumed run must keep, where the agent has modes. */
  permission_mode?: string;
  /** The agent's last words, its error, or what it waits for. */
  text?: string;
}

export interface PluginAnswer {
  /**
   * `pass` leaves the call to the agent's own permissions. `stop` denies it and ends the turn. `park` does so too, but
   * lets the calls that have been allowed finish first.
   */
  decision?: "allow" | "pass" | "deny" | "stop" | "park";
  reason?: string;
  /** With `allow`: it was asked on a card, and no rule answered by itself. */
  byPerson?: boolean;
  /** With `allow`, for a question: the answers to each of its questions. */
  answers?: string[][];
  /** What to run in place of the command, so that it is confined. */
  command?: string;
  /** A person's replies, for the model. */
  words?: string;
  /** For the person at the terminal. */
  systemMessage?: string;
}
