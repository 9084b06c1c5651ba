/** Who made a decision or cast a vote. */
export interface Actor {
  name: string;
  /** The channel, or `cli` or `web`. */
  via: string;
  id?: string;
}
