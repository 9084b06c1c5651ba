import { DAY, MINUTE, SECOND } from "../base/duration.js";

export const MB = 1024 * 1024;

/** So many files, links and directories, of so many bytes in all. */
export interface Allowance {
  entries: number;
  bytes: number;
}

/** docs/reference/undo.md states these. */
export const LIMITS = {
  /** Past this, a project gets no snapshots. */
  project: { entries: 100_000, bytes: 500 * MB },
  fileBytes: 100 * MB,
  /** One ignored file or directory is held whole, or not at all. */
  ignored: { entries: 2000, bytes: 20 * MB },
  allIgnored: { entries: 20_000, bytes: 100 * MB },
  /** A snapshot never takes the last of the disk from the command that follows it. */
  spareDiskBytes: 16 * MB,
  snapshotMs: 30 * SECOND,
  /** For git to list what a project ignores. */
  listingMs: 8 * SECOND,
  /** How long a project that was too large or too slow is left alone. */
  retryMs: 10 * MINUTE,

  keptMs: 7 * DAY,
  keptSteps: 1000,
  storeBytes: 2048 * MB,
  allStoresBytes: 5120 * MB,
};
