// The config's `database`: a URL that may hold a password, which no message may repeat.
import querystring from "node:querystring";
import * as z from "zod";

// The URL class takes neither several hosts, nor a user with no host.
const URL_PARTS = /^(postgres(?:ql)?:\/\/)(?:([^:/?#]*)(?::([^/?#]*))?@)?([^/?#@]*)(\/[^?#@]*)?(?:\?([^#]*))?$/;
const HOST_AND_PORT = /^(?:\[([^\]]+)\]|([^:[\]]*))(?::(\d*))?$/;

interface DatabaseUrl {
  /** The URL without its password and options. */
  name: string;
  /** As it is written. */
  password: string;
  /** By libpq's names for them. `host` and `port` are lists with commas. None is empty. */
  settings: Record<string, string | undefined>;
}

export function parseDatabaseUrl(url: string): DatabaseUrl | undefined {
  const [, scheme, user = "", password = "", hosts = "", path = "", query] = URL_PARTS.exec(url.trim()) ?? [];
  const servers = hosts.split(",").map((host) => HOST_AND_PORT.exec(host));
  const options = [...new URLSearchParams(query)];
  // A bare / ? or # in a password ends the host early, and the rest would be shown as if it were no secret.
  if (!scheme || servers.includes(null) || options.some(([key]) => key.includes("@"))) return undefined;
  const host = servers.map((server) => server?.[1] ?? server?.[2]).join();
  const port = servers.map((server) => server?.[3]).join();
  const written = Object.entries({ user, password, host, port, dbname: path.slice(1) });
  const all = [...written.map(([key, value]) => [key, querystring.unescape(value)]), ...options];
  const settings = Object.fromEntries(all.filter(([, value]) => value !== ""));
  return { name: `${scheme}${user && `${user}@`}${hosts}${path}`, password, settings };
}

export const databaseUrl = z
  .string()
  .refine(
    (url) => parseDatabaseUrl(url) !== undefined,
    "must be a URL such as postgres://sayso:PASSWORD@host:5432/sayso, with any / ? # or @ in the password percent-encoded",
  );

export function databaseName(url: string): string {
  return parseDatabaseUrl(url)?.name ?? "that the config names";
}

/** Its password, as it is written and as it is sent. */
export function passwordsIn(url: string): string[] {
  const written = /^[^/]*\/\/[^:/]*:([^/]*)@/.exec(url)?.[1] ?? "";
  const all = [written, querystring.unescape(written), parseDatabaseUrl(url)?.settings.password];
  return [...new Set(all)].flatMap((password) => password || []);
}
