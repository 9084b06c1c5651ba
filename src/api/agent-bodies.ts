// What agents may send.
import * as z from "zod";
import { DAY, SECOND } from "../base/duration.js";
import { SaysoError } from "../base/error.js";
import { isNoteKey } from "../files/jsonc.js";
import { actionSchemaFor, assertWithinLimit } from "../judge/actions/kinds.js";
import { isPadded } from "../policy/schema.js";
import type { ContinuationCall } from "../protocol/continuation.js";
import { type Facts, MAX_FACTS } from "../protocol/facts.js";
import type { ActionRequest, CommandRequest } from "../protocol/posts.js";
import { COMMIT_MAX_CHARS, MAX_COMMITS } from "../protocol/pushes.js";
import { CHANGES_MAX_PATHS } from "../protocol/sessions.js";
import { MAX_GAPS } from "../protocol/snapshots.js";
import { validate } from "./http.js";

// Linux starts no program with an argument over 128 KiB, and counts the NUL that ends it.
const COMMAND_MAX_BYTES = 128 * 1024 - 1;
const MAX_VARIABLES = 100;
const MAX_WAIT_MS = 7 * DAY;

/** How long a call's answer may be held, from its `wait`. */
export const waitMsOf = (seconds = 0): number => Math.min(seconds * SECOND, MAX_WAIT_MS);

const text = (max: number): z.ZodString =>
  z
    .string()
    .max(max, `is over the limit of ${max} characters`)
    .regex(/^[^\0]*$/, "must not hold a NUL character");
const directory = text(4096).startsWith("/", "must be an absolute path");
/** Clients in other languages send null, or nothing, for what they leave out. */
export const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());

const variables = z
  .record(z.string().regex(/^[A-Za-z_]\w{0,199}$/), text(32_768), {
    error: (issue) => (issue.code === "invalid_key" ? "is not a variable's name" : undefined),
  })
  .refine((env) => Object.keys(env).length <= MAX_VARIABLES, `is over the limit of ${MAX_VARIABLES} variables`);

const confining = {
  canConfine: optional(z.boolean()),
  cannotConfine: optional(text(1000)),
  hasConfined: optional(z.boolean()),
  hasConfinedJobs: optional(z.boolean()),
  byPerson: optional(z.boolean()),
  snapshots: optional(z.boolean()),
};

const requestSchema = z.strictObject({
  command: z
    .string()
    .regex(/\S/, "is empty")
    .regex(/^[^\0]*$/, "must not hold a NUL character"),
  cwd: directory,
  // A grant under one of these names would go to every agent, or to none.
  agent: optional(
    text(200)
      .refine((name) => name !== "*" && !isNoteKey(name), "is a name that the policy reserves")
      .refine((name) => !isPadded(name), "must not begin or end with a space"),
  ),
  session: optional(text(500)),
  kind: optional(z.enum(["interactive", "cron", "subagent"])),
  job: optional(text(500)),
  path: text(32_768)
    .nullish()
    .transform((path) => path ?? undefined),
  env: optional(variables),
  purpose: optional(z.string()),
  unsandboxed: optional(z.boolean()),
  prompted: optional(z.boolean()),
  ifObserved: optional(z.enum(["pass", "allow", "ask"])),
  cardAfter: optional(z.number().min(0)),
  snapshotting: optional(
    z.strictObject({
      gaps: optional(
        z.array(z.strictObject({ path: directory, kind: optional(z.enum(["git", "ignored"])) })).max(MAX_GAPS),
      ),
    }),
  ),
  callId: optional(text(500)),
  wait: optional(z.number().min(0)),
  resume: optional(z.enum(["decision", "result"])),
  resumable: optional(z.boolean()),
  sessionDir: optional(directory),
  pid: optional(
    z
      .int()
      .min(1)
      .max(2 ** 31 - 1),
  ),
});

const commitText = z.string().max(COMMIT_MAX_CHARS);
const commits = z.strictObject({
  missingFrom: commitText,
  total: z.int().min(0),
  newest: z.array(commitText).max(MAX_COMMITS),
});
const pushing = optional(z.strictObject({ pin: optional(text(100)), commits: optional(commits) }));

const commandRequestSchema = requestSchema.extend({
  ...confining,
  pushing,
  willPrompt: optional(z.boolean()),
  sandboxBars: optional(z.strictObject({ git: z.boolean(), network: z.boolean() })),
});

const actionRequestSchema = requestSchema.omit({ command: true, env: true, unsandboxed: true, prompted: true }).extend({
  action: z.unknown(),
  screen: optional(z.boolean()),
  // Only a command can be run in the background.
  resume: optional(z.literal("decision")),
});

const count = z.int().min(0);
export const sessionSchema = requestSchema.pick({ agent: true, cwd: true }).extend({
  session: text(500).min(1),
  event: z.enum(["started", "blocked", "finished", "failed", "stopped", "quit", "ended", "said"]),
  text: optional(z.string()),
  byPerson: optional(z.boolean()),
  changes: optional(
    z.strictObject({ files: count, added: count, removed: count, paths: z.array(text(4096)).max(CHANGES_MAX_PATHS) }),
  ),
  reachable: optional(z.boolean()),
});

export const resultSchema = z.strictObject({ exitCode: z.int(), output: z.string().default("") });

const aboutNews = z.strictObject({ messageId: text(100) });
export const continuationSchema: z.ZodType<ContinuationCall> = requestSchema.pick({ pid: true, wait: true }).extend({
  resume: z.enum(["decision", "result"]),
  report: optional(
    z.discriminatedUnion("event", [
      z.strictObject({ event: z.literal("abandoned") }),
      aboutNews.extend({ event: z.enum(["delivered", "unconfigured"]) }),
      aboutNews.extend({ event: z.literal("failed"), why: text(10_000).min(1) }),
      aboutNews.extend({
        event: z.literal("busy"),
        occupant: z.strictObject({ pid: z.int().min(1), resumedFor: optional(text(100)) }),
        logFile: text(4096),
      }),
    ]),
  ),
});

const fileFacts = z.strictObject({
  kind: z.enum(["file", "directory", "link", "other", "barred"]),
  executable: z.boolean(),
  sharedId: text(100).optional(),
  target: text(4096).optional(),
});
const isFileName = (name: unknown): boolean => typeof name === "string" && name.length <= 255 && !name.includes("\0");
// A directory can have tens of thousands, so they get one complaint between them.
const fileNames = z.custom<string[]>(
  (names) => Array.isArray(names) && names.every(isFileName),
  "must be a list of file names",
);
const listing = z.strictObject({ branches: fileNames, files: fileNames.optional(), entries: z.int().min(0) });
const question = z.strictObject({
  path: z.string(),
  limit: z.int().optional(),
  error: z.string().max(5000).optional(),
});
const fact = z
  .discriminatedUnion("ask", [
    question.extend({ ask: z.literal("inspect"), value: fileFacts.optional() }),
    question.extend({ ask: z.literal("gitLink"), value: z.string().max(5000).optional() }),
    question.extend({ ask: z.literal("list"), value: listing.optional() }),
    question.extend({ ask: z.literal("digest"), value: text(200).optional() }),
  ])
  .refine(
    ({ ask, value, error }) => ask === "inspect" || ask === "gitLink" || value !== undefined || error !== undefined,
    "needs a value or an error",
  );

export const factsSchema: z.ZodType<Facts> = z.strictObject({
  home: directory,
  bsd: z.boolean(),
  scratch: z.array(directory).max(10),
  stateDir: directory,
  configFile: directory.optional(),
  disk: z
    .array(z.unknown())
    .max(MAX_FACTS, `is over the limit of ${MAX_FACTS} facts`)
    // They are read one at a time, so that the first wrong one throws and ends the work.
    .transform((disk) => disk.map((one, index) => validate(fact, one, `facts.disk.${index}`))),
});

/** The body of `POST /v1/requests`. */
export function readPost(value: unknown): CommandRequest | ActionRequest {
  return typeof value === "object" && value && "action" in value ? readAction(value) : readCommand(value);
}

function readCommand(value: unknown): CommandRequest {
  const posted = validate(commandRequestSchema, value);
  if (Buffer.byteLength(posted.command) <= COMMAND_MAX_BYTES) return posted;
  throw new SaysoError("too_large", "the command is over the limit: it must be shorter than 128 KiB; do not retry it");
}

function readAction(value: object): ActionRequest {
  const posted = validate(actionRequestSchema, value);
  const action = validate(actionSchemaFor(posted.action), posted.action, "action");
  assertWithinLimit(action);
  return { ...posted, action };
}
