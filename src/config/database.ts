// The config's `database`: a URL that may hold a password, which no message may repeat.
import querystring from "node:querystring";
import * as z from "zod";

/** The URL class wants a host after a user, which a URL that names a socket in `?host=` may lack. */
function parse(url: string): URL | null {
  return URL.parse(url) ?? URL.parse(url.replace("@/", "@localhost/"));
}

function isDatabaseUrl(url: string): boolean {
  const parsed = /^postgres(ql)?:\/\//.test(url) && parse(url);
  // A bare / ? or # in a password ends the host early, and the rest would be shown as if it were no secret.
  return parsed ? parsed.hash === "" && !/@/.test(parsed.pathname + [...parsed.searchParams.keys()].join()) : false;
}

export const databaseUrl = z
  .string()
  .refine(
    isDatabaseUrl,
    "must be a URL such as postgres://sayso:PASSWORD@host:5432/sayso, with any / ? # or @ in the password percent-encoded",
  );

/** The URL without its password and options. */
export function databaseName(url: string): string {
  const parsed = isDatabaseUrl(url) && parse(url);
  if (!parsed) return "that the config names";
  return `${parsed.protocol}//${parsed.username && `${parsed.username}@`}${parsed.host}${parsed.pathname}`;
}

/** Its password, as it is written and as it is sent. */
export function passwordsIn(url: string): string[] {
  const written = /^[^/]*\/\/[^:/]*:([^/]*)@/.exec(url)?.[1] ?? "";
  const all = [written, querystring.unescape(written), parse(url)?.searchParams.get("password")];
  return [...new Set(all)].flatMap((password) => password || []);
}
