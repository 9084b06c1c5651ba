import * as z from "zod";
import { maskText } from "../../base/secrets.js";
import { phrase } from "../../model/phrase.js";
import type { Access } from "../../policy/access-rules.js";
import { canonicalHost } from "../../policy/host.js";
import { type ActionKind, type ActionOf, limited, listOf, omissible } from "./kind.js";

const url = limited(16_384).refine(
  (text) => URL.canParse(text) && /^https?:$/.test(new URL(text).protocol),
  "must be an http or https URL",
);

const hostsOf = (urls: string[]): string[] => [...new Set(urls.map((text) => canonicalHost(new URL(text).hostname)))];

function reachOf(origin: string): Access {
  const { hostname, port, protocol } = new URL(origin);
  const name = canonicalHost(hostname);
  const usualPort = protocol === "https:" ? 443 : 80;
  return { kind: "host", name, port: Number(port || usualPort), impact: "look", does: phrase`fetches from ${name}` };
}

/** As it will be sent, so that neither a look-alike letter nor a backslash disguises the host. */
const asSent = (text: string): string => new URL(text).href;

export const fetch: ActionKind<ActionOf<"fetch">> = {
  schema: z.strictObject({ type: z.literal("fetch"), urls: listOf(url, 20).min(1), prompt: omissible(z.string()) }),
  noun: "fetch",
  summary: ({ urls }) => `fetch ${urls.map(asSent).join(" ")}`,
  deeds: ({ urls }) => ({ reaches: [...new Set(urls.map((text) => new URL(text).origin))].map(reachOf) }),
  display({ urls, prompt }) {
    const lines = [...urls.map(asSent), ...(prompt ? ["", `Prompt: ${prompt}`] : [])];
    const about = maskText(hostsOf(urls).join(", "));
    return { title: "🌐 Fetch from", about, text: maskText(lines.join("\n")), textName: "fetch" };
  },
};
