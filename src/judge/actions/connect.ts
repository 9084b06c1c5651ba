import * as z from "zod";
import { endpointHost, endpointText, isLoopback, isPrivate } from "../../base/endpoint.js";
import { maskText } from "../../base/secrets.js";
import { clip } from "../../base/visible.js";
import { phrase } from "../../model/phrase.js";
import { maskSecrets } from "../../shell/secrets/mask.js";
import { type ActionKind, type ActionOf, limited, omissible } from "./kind.js";

type Connect = ActionOf<"connect">;

/** The command has been allowed already, and is shown only to say who asks. */
const COMMAND_SHOWN_CHARS = 1000;

const host = limited(1024)
  .refine((text) => endpointHost(text) !== undefined, "must be a host's name or address, with no port")
  .overwrite((text) => endpointHost(text) ?? text);

/** Says so if the connection stays on this machine or in its network, where a service may trust whoever reaches it. */
function whereabouts({ host, privateAddress, listener }: Connect): string {
  const address = privateAddress ?? host;
  if (isLoopback(address)) return listener ? `${listener} on this machine` : "on this machine";
  if (privateAddress) return `at the private address ${privateAddress}`;
  return isPrivate(host) ? "a private address" : "";
}

export const connect: ActionKind<Connect> = {
  schema: z.strictObject({
    type: z.literal("connect"),
    host,
    port: z.int().min(1).max(65_535),
    privateAddress: omissible(host),
    listener: omissible(limited(64)),
    forCommand: omissible(z.string()),
  }),
  noun: "connection",
  summary: (action) => `connect ${endpointText(action)}`,
  essence: ({ type, host, port, privateAddress }) => ({ type, host, port, privateAddress }),
  deeds(action) {
    const { host: name, port, privateAddress } = action;
    const does = phrase`exchanges any data with ${endpointText(action)}`;
    return { reaches: [{ kind: "host", name, port, connection: { privateAddress }, impact: "outward", does }] };
  },
  display(action) {
    const [endpoint, where] = [maskText(endpointText(action)), maskText(whereabouts(action))];
    const command = action.forCommand
      ? [
          "",
          "For this confined command, and what it leaves running:",
          clip(maskSecrets(action.forCommand), COMMAND_SHOWN_CHARS),
        ]
      : [];
    const text = [where ? `${endpoint} (${where})` : endpoint, ...command].join("\n");
    return { title: "🔌 Connect to", about: endpoint, text, textName: "connection" };
  },
};
