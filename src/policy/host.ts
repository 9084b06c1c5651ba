import { domainToASCII } from "node:url";

/** The `host` of a web search, which has none of its own. No real host can have this name. */
export const SEARCH_HOST = "web:search";

/** A host, or a glob on hosts, in the one spelling that is compared. */
export function canonicalHost(host: string): string {
  const { glob, port } = splitHostRule(host);
  const labels = glob.toLowerCase().replace(/\.$/, "").split(".");
  const name = labels.map((label) => (/^[ -~]*$/.test(label) ? label : domainToASCII(label))).join(".");
  return port === undefined ? name : `${name}:${port}`;
}

/** The parts of a `host` rule: the glob on the host, and the port or `*` that may follow it. */
export function splitHostRule(text: string): { glob: string; port?: string } {
  const [, glob = text, port] = /^(.+):(\d+|\*)$/.exec(text) ?? [];
  return { glob, port };
}
