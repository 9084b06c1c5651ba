import { z } from "zod";

const security = z.enum(["deny", "allowlist", "full"]);
const ask = z.enum(["off", "on-miss", "always"]);
const time = z.iso.datetime({ offset: true });

export const ruleSchema = z.strictObject({
  pattern: z.string().min(1).optional(),
  name: z.string().min(1).optional(),
  args: z.array(z.string()).optional(),
  exact: z.boolean().optional(),
  argPattern: z.string().optional(),
  script: z.string().min(1).optional(),
  command: z.string().min(1).optional(),
  cwd: z.string().min(1).optional(),
  preview: z.string().optional(),
  writes: z.string().min(1).optional(),
  trust: z.literal(true).optional(),
  session: z.string().min(1).optional(),
  expiresAt: time.optional(),
  reason: z.string().optional(),
  grantedBy: z.string().optional(),
  grantedAt: time.optional(),
  request: z.string().optional(),
});

const ruleList = z.array(z.union([z.string().min(1), ruleSchema])).optional();
const settings = {
  security: security.optional(),
  ask: ask.optional(),
  askFallback: security.optional(),
  autonomous: z.strictObject({ ask }).optional(),
};

export const policySchema = z.strictObject({
  version: z.literal(1).optional(),
  defaults: z.strictObject(settings).optional(),
  agents: z
    .record(z.string(), z.strictObject({ ...settings, allowlist: ruleList, asklist: ruleList, denylist: ruleList }))
    .optional(),
});

export const LISTS = ["allowlist", "asklist", "denylist"] as const;

export type ListName = (typeof LISTS)[number];
export type Rule = z.infer<typeof ruleSchema>;
/** A rule as the file holds it. */
export type Entry = string | Rule;
export type PolicyDocument = z.infer<typeof policySchema>;
