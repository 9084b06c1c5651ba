import { localHost } from "../base/local-host.js";
import { Budget } from "../paths/budget.js";
import { Disk } from "../paths/disk.js";

/** This machine's disk with no limit on the work, since a person's own command holds up nobody else. */
export const localDisk = (): Disk => new Disk(localHost, new Budget(Number.POSITIVE_INFINITY));
