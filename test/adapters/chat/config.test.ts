import { expect, test } from "vitest";
import { z } from "zod";
import { channelsSchema } from "../../../adapters/chat/platforms.js";

const VALID = {
  telegram: { token: "123:abc", chats: ["-1001234567890", "-1001234567890:7"], approvers: ["123456789"] },
  slack: { token: "xoxb-1", appToken: "xapp-1", command: "/sayso", chats: ["C0123456789"], approvers: ["U0123456789"] },
  discord: { token: "a.b.c", chats: ["300000000000000001"], approvers: ["400000000000000001"] },
};

test("takes all three platforms, and converts to JSON Schema", () => {
  expect(channelsSchema.parse(VALID)).toEqual(VALID);
  expect(z.toJSONSchema(channelsSchema, { io: "input" }).properties.slack.required).toContain("appToken");
});

test.each([
  ["telegram", { approvers: ["@alice"] }, "approvers.0", "not an @username"],
  ["telegram", { approvers: [-1001234567890] }, "approvers.0", "or a group"],
  ["telegram", { chats: ["-1", "https://t.me/ops"] }, "chats.1", "not a name or a link"],
  ["telegram", { approvers: [] }, "approvers", "anyone"],
  ["telegram", { token: undefined }, "token", "@BotFather"],
  ["slack", { token: "xapp-1" }, "token", "goes in appToken"],
  ["slack", { appToken: "xoxb-1" }, "appToken", "goes in token"],
  ["slack", { chats: ["#ops"] }, "chats.0", "not its #name"],
  ["slack", { approvers: ["@alice"] }, "approvers.0", "Copy member ID"],
  ["slack", { command: "/deny" }, "command", "another name"],
  ["discord", { approvers: ["alice#1234"] }, "approvers.0", "Copy User ID"],
  ["discord", { token: "a.b\n.c" }, "token", "in one piece"],
])("%s with %j names the key and the remedy", (name, slip, key, remedy) => {
  const { error } = channelsSchema.safeParse({ [name]: { ...VALID[name], ...slip } });
  const issues = error.issues.map(({ path, message }) => [path.join("."), message]);
  expect(issues).toEqual([[`${name}.${key}`, expect.stringContaining(remedy)]]);
});
