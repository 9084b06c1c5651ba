import * as z from "zod";
import { maskText } from "../../base/secrets.js";
import { phrase } from "../../model/phrase.js";
import { SEARCH_HOST } from "../../policy/host.js";
import { type ActionKind, type ActionOf, limited } from "./kind.js";

export const search: ActionKind<ActionOf<"search">> = {
  schema: z.strictObject({ type: z.literal("search"), query: limited(16_384) }),
  noun: "search",
  summary: ({ query }) => `search ${query}`,
  deeds: () => ({ reaches: [{ kind: "host", name: SEARCH_HOST, impact: "look", does: phrase`searches the web` }] }),
  display: ({ query }) => ({ title: "🔎 Search the web", text: maskText(query), textName: "query" }),
};
