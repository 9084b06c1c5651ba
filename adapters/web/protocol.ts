// What the page and the console's own routes say to each other. All else is the operator API.

import type { HoldView } from "../../src/api/session-views.js";
import type { AnswerStep } from "../../src/model/answering.js";
import type { Impact } from "../../src/model/impact.js";
import type { Machine, MachineFilter } from "../../src/model/machine.js";
import type { Block, Button } from "../../src/model/message.js";
import type { Status } from "../../src/model/request.js";

/** The stream speaks at least this often, so that a page can tell a quiet daemon from a dead tunnel. */
export const HEARTBEAT_MS = 15_000;
export const MAX_CARDS = 500;
export const MAX_BURST = 50;

export { isLong } from "../../src/cards/long-code.js";
export { withBox } from "../../src/cards/tick-box.js";
export { assertWithinLimit } from "../../src/model/words-limit.js";

export interface CardButton extends Omit<Button, "data"> {
  /** The body to post as the decision. A button with neither this nor a step undoes the grant. */
  decision?: { decision: string; duration?: string; revision?: number };
  /** The body to post as one step of answering a question. */
  step?: AnswerStep;
}

export interface CardView {
  id: string;
  /** Changes whenever the card would look different. */
  version: string;
  status: Status;
  impact?: Impact;
  expiresAt: string;
  blocks: Block[];
  buttons: CardButton[];
  /** It can be denied with another command in its place. */
  isCommand: boolean;
  /** For a pending question, the one that is next, from 0. */
  question?: number;
  /** Where its decision or its answers so far came from. A page whose press got no reply learns from this if it arrived. */
  lastAct?: { via: string; decision: string };
  /** What is behind Details, while it is pending. */
  details: Block[];
  /** The narrower choices, and what they mean. */
  more: { blocks: Block[]; buttons: CardButton[] };
}

export interface BurstItem {
  id: string;
  blocks: Block[];
}

/** The pending requests of one agent on one machine that may be decided together, oldest first. */
export interface Burst {
  key: string;
  /** The agent, with its machine if that is not the daemon's own. */
  asker: string;
  items: BurstItem[];
  /** How many others need their own card. */
  leftOut: number;
}

export interface BurstDecision {
  ids: string[];
  decision: "allow-once" | "deny";
}

export interface BurstResult {
  decided: number;
  /** Something else had settled these first. */
  late: number;
  failed: number;
  failure?: string;
}

export interface CardsQuery extends MachineFilter {
  /** How many pending cards to show, from the oldest. */
  limit: number;
  /** How many settled cards to show, from the newest. */
  settled?: number;
  /** Words to find in a request's command, directory, purpose, agent, session or id. */
  filter: string;
  /** The versions that the page has, by id. */
  known: Record<string, string>;
}

export interface CardsUpdate {
  /** The hub's machines, to filter by. */
  machines: Pick<Machine, "name" | "owner">[];
  pending: number;
  matching: number;
  /** The ids of the pending cards to show, in order. */
  shown: string[];
  /** The ids of the settled cards to show, newest first: those whose grants are in force, and those that expired. */
  settled: string[];
  hasOlderSettled: boolean;
  bursts: Burst[];
  /** Those that the page lacks, or has in another version. */
  cards: CardView[];
  /** The size of `cards` cut it short, so the page must ask again. */
  cut: boolean;
  /** Known to the page, and no longer to the ledger. */
  gone: string[];
  /** The daemon's clock and time zone. */
  now: number;
  timeZone: string;
  allPaused?: HoldView;
  policyVersion: string;
  policyProblem?: string;
  isBaseProblem?: boolean;
}
