// What the page and the console's own routes say to each other. All else is the operator API.

import type { Impact } from "../../src/model/impact.js";
import type { Block, Button } from "../../src/model/message.js";
import type { Status } from "../../src/model/request.js";

/** The stream speaks at least this often, so that a page can tell a quiet daemon from a dead tunnel. */
export const HEARTBEAT_MS = 15_000;
export const MAX_CARDS = 500;

export interface CardButton extends Omit<Button, "data"> {
  /** The body to post as the decision. A settled card's button has none: it undoes the grant. */
  decision?: { decision: string; duration?: string };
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
  /** The narrower choices, and what they mean. */
  more: { blocks: Block[]; buttons: CardButton[] };
}

export interface CardsQuery {
  /** How many pending cards to show, from the oldest. */
  limit: number;
  /** Part of an agent's name or of a request's id. */
  filter: string;
  /** The versions that the page has, by id. */
  known: Record<string, string>;
}

export interface CardsUpdate {
  pending: number;
  matching: number;
  /** Those that the page lacks, or has in another version. */
  cards: CardView[];
  /** The size of `cards` cut it short, so the page must ask again. */
  cut: boolean;
  /** Known to the page, and no longer to the ledger. */
  gone: string[];
  policyProblem?: string;
}
