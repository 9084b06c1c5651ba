import * as z from "zod";

/** People write ids with and without quotes. One too long for a number arrives here as its digits. */
export const id = z
  .union([z.string().min(1), z.int()], { error: "must be an id, in quotes or as a whole number" })
  .transform(String);

const ids = z.array(id);

export const approvers = ids
  .min(1, 'is empty: name at least one person, since it never means "anyone"')
  .describe('Who may decide: user ids, or people and groups from "people"');

export const chats = ids.describe("Chats that get the cards. Default: each approver's direct messages");

/** What every channel's block holds, whatever its platform. */
export const channelBase = z.strictObject({
  chats: chats.optional(),
  approvers,
  apiUrl: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("Another address for the platform's API"),
});

export type ChannelBase = z.infer<typeof channelBase>;
