import * as z from "zod";
import { parseDuration } from "../base/duration.js";
import { IMPACTS } from "../model/impact.js";
import { listenAddress } from "./address.js";
import { approvers, type ChannelBase, chats } from "./channel.js";

function duration(min: string, max: string): z.ZodType<number, string> {
  const error = `must be a duration from ${min} to ${max}, with its unit, such as "30m" or "2d"`;
  const [least = 0, most = 0] = [parseDuration(min), parseDuration(max)];
  return z
    .string({ error })
    .transform((text) => parseDuration(text) ?? -1)
    .refine((ms) => ms >= least && ms <= most, error);
}

const timeouts = {
  timeout: duration("1s", "7d").optional().describe("How long a request waits for a decision. Default 30m"),
  unattendedTimeout: duration("1s", "7d")
    .optional()
    .describe("The same for cron jobs and for sessions that will be resumed. Default 24h"),
};

const maxPending = z
  .int()
  .min(1)
  .max(20_000)
  .optional()
  .describe("How many requests one agent and session may have pending. Default 100");

function hasPlaceholderInScript(words: string[]): boolean {
  const shell = words.findIndex((word) => /(^|\/)(ba|da|z|k|fi)?sh$/.test(word));
  const flag = words.findIndex((word, index) => shell >= 0 && index > shell && /^-[a-z]*c[a-z]*$/.test(word));
  const script = words.find((word, index) => flag >= 0 && index > flag && !word.startsWith("-"));
  return /\{(message|session)\}/.test(script ?? "");
}

const resume = z.union(
  [
    z.strictObject({
      command: z
        .array(z.string())
        .min(1)
        .refine(([program]) => program && !program.includes("{"), "must begin with a program, not a placeholder")
        .refine(
          (words) => !hasPlaceholderInScript(words),
          'would run {message} or {session} as shell text; pass it after the script, and use "$1" there',
        )
        .describe("Run without a shell. Placeholders: {message} {session} {id} {status} {agent}"),
    }),
    z.strictObject({
      webhook: z.url({ protocol: /^https?$/ }),
      secret: z.string().min(1).describe("Signs each call, as Standard Webhooks describes"),
    }),
  ],
  { error: 'must be {"command": [...]} or {"webhook": "...", "secret": "..."}' },
);

const agent = z.strictObject({
  ...timeouts,
  resume: resume.optional().describe("How to wake a session that stopped to wait"),
  channels: z
    .record(z.string(), z.strictObject({ chats: chats.optional(), approvers: approvers.optional() }))
    .optional()
    .describe("This agent's cards go only to the channels named here, with these chats and approvers"),
});

const calls = z.array(z.string().regex(/\S/, "must name a subcommand or an option")).optional();

/** What users say about programs that sayso's own table lacks. */
export const programsSchema = z
  .record(
    z.string().regex(/^[^\s/]+$/, "must be a program's bare name"),
    z.strictObject({
      impact: z.enum(IMPACTS).optional().describe("The impact of the calls that no line fits"),
      look: calls,
      work: calls,
      outward: calls,
      destroy: calls,
    }),
  )
  .describe("The impact of your own programs, by subcommand");

const remindAfter = z
  .union([z.literal("off"), duration("1s", "7d")], {
    error: 'must be "off" or a duration from 1s to 7d, such as "10m"',
  })
  .optional()
  .describe('How long a card waits before one new message points to it, or "off". Default 10m');

const hub = z
  .strictObject({
    listen: listenAddress.describe("Where other machines reach it, such as 0.0.0.0:7298"),
    cert: z.string().min(1).optional().describe("The certificate's file, in PEM, from the config file's directory"),
    key: z.string().min(1).optional().describe("Its private key's file"),
    plain: z.boolean().optional().describe("Serve plain HTTP, behind a proxy that does TLS"),
    maxPending: z.int().min(1).max(20_000).optional().describe("Pending requests for one machine. Default 500"),
  })
  .refine(
    ({ cert, key, plain }) => (plain ? !cert && !key : cert && key),
    'needs "cert" and "key", or else "plain": true behind a proxy that does TLS',
  );

const core = z.strictObject({
  requests: z.strictObject({ ...timeouts, maxPending, remindAfter }).optional(),
  notices: z
    .strictObject({
      finished: z
        .boolean()
        .optional()
        .describe("Tell the chat when a turn that it may be waiting for ends. Default true"),
      finishedAfter: duration("1s", "7d")
        .optional()
        .describe("A turn this long is told even without a card. Default 5m"),
      lastWords: z
        .int()
        .min(0)
        .max(1000)
        .optional()
        .describe("How many characters of the agent's last words. Default 400"),
    })
    .optional(),
  hub: hub.optional().describe("Also serve agents on other machines"),
  agents: z.record(z.string(), agent).optional(),
  programs: programsSchema.optional(),
  audit: z.strictObject({ retention: duration("1d", "3650d").optional().describe("Default 90d") }).optional(),
  web: z
    .union([z.boolean(), z.strictObject({ port: z.int().min(0).max(65535).optional() })], {
      error: 'must be true, false or {"port": ...}',
    })
    .optional()
    .describe("Serve the web console on loopback"),
});

export type Channels = Partial<Record<string, ChannelBase>>;
export type HubConfig = z.infer<typeof hub>;
export type Resume = z.infer<typeof resume>;
export type Config<C extends Channels = Channels> = z.infer<typeof core> & { channels?: C };

/** The platforms' blocks are passed in, since the core knows no platform. */
export function configSchema<C extends Channels>(channels: z.ZodType<C>): z.ZodType<Config<C>> {
  return core.extend({ channels: channels.optional() }).superRefine((config, context) => {
    for (const [name, own] of Object.entries(config.agents ?? {})) {
      for (const [channel, narrowed] of Object.entries(own.channels ?? {})) {
        const path = ["agents", name, "channels"];
        const shared = config.channels && Object.hasOwn(config.channels, channel) && config.channels[channel];
        // The platform's own checks of ids apply to an agent's too.
        const issues = shared
          ? (channels.safeParse({ [channel]: { ...shared, ...narrowed } }).error?.issues ?? [])
          : [{ path: [channel], message: 'is not set up under the top-level "channels"' }];
        for (const issue of issues) {
          const isOwn = !shared || Object.hasOwn(narrowed, issue.path[1] ?? "");
          if (isOwn) context.addIssue({ code: "custom", path: [...path, ...issue.path], message: issue.message });
        }
      }
    }
  });
}
