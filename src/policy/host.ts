import { domainToASCII } from "node:url";

/** The `host` of a web search, which has none of its own. No real host can have this name. */
export const SEARCH_HOST = "web:search";

/** A host, or a glob on hosts, in the one spelling that is compared. */
export function canonicalHost(host: string): string {
  const labels = host.toLowerCase().replace(/\.$/, "").split(".");
  return labels.map((label) => (/^[ -~]*$/.test(label) ? label : domainToASCII(label))).join(".");
}
