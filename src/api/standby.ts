// What a daemon answers while it is not the active one: its health, and 503 to all else.
import type { Logger } from "pino";
import type { SaysoError } from "../base/error.js";
import type { Ledger } from "../ledger/ledger.js";
import type { HealthParts } from "./health.js";
import { type Api, newApi } from "./http.js";

export interface StandbyParts extends Pick<HealthParts, "store"> {
  ledger: Pick<Ledger, "read" | "write" | "problem">;
  log: Logger;
  now(): number;
  /** Why this daemon does not serve, and where to go instead. */
  refusal(): SaysoError;
}

/** A standby is connected to no chat. */
export const STANDBY_HEALTH = { role: "standby", channelHealth: () => ({}) } as const;

export function standbyApi(parts: StandbyParts): Api {
  return newApi({ ...parts, ...STANDBY_HEALTH }).all("*", () => {
    throw parts.refusal();
  });
}
