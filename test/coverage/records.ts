import { resolve } from "node:path";

/** Where each child process leaves V8's record of what it ran. */
export const RECORDS = resolve(".cache/coverage-records");
