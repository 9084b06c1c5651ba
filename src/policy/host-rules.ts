// What a `host` rule matches: a fetch, a web search, or a confined command's connection.

import {
  type Endpoint,
  endpointHost,
  isOnWebPort,
  isPrivate,
  LOCALHOST,
  LOCALHOST_SPELLINGS,
} from "../base/endpoint.js";
import type { Budget } from "../paths/budget.js";
import { matchGlob } from "../paths/glob.js";
import { splitHostRule } from "./host.js";

export interface HostAccess {
  name: string;
  /** A web search has none. */
  port?: number;
  /** It is a confined command's. `privateAddress` is what its name has turned out to lead to. */
  connection?: { privateAddress?: string };
}

const fitsHost = (glob: string, name: string, budget: Budget): boolean => matchGlob(glob, name, true, budget);
const fitsPort = (port: string | undefined, access: HostAccess): boolean =>
  port === undefined || (port === "*" ? access.port !== undefined : Number(port) === access.port);

/** Whether the glob is this very host, in any spelling. */
const namesHost = (glob: string, name: string): boolean => endpointHost(glob) === name;

export function leadsToPrivate({ name, connection }: HostAccess): boolean {
  return connection !== undefined && (connection.privateAddress !== undefined || isPrivate(name));
}

export function coversHost(text: string, isGrant: boolean, access: HostAccess, budget: Budget): boolean {
  const { glob, port } = splitHostRule(text);
  const { name, connection } = access;
  if (!fitsPort(port, access)) return false;
  if (!connection) return fitsHost(glob, name, budget);
  // A bare `*` was meant for fetches, and a grant without a port was made on a card about the web.
  if (port === undefined && /^\*+$/.test(glob)) return false;
  if (port === undefined && isGrant && !isOnWebPort({ host: name, port: access.port ?? 0 })) return false;
  return namesHost(glob, name) || (!leadsToPrivate(access) && fitsHost(glob, name, budget));
}

/** A deny or ask rule also holds for the address that a name leads to. */
export function stopsHost(text: string, access: HostAccess, budget: Budget): boolean {
  const { glob, port } = splitHostRule(text);
  const { name, connection } = access;
  if (!fitsPort(port, access)) return false;
  if (!connection) return fitsHost(glob, name, budget);
  return [name, connection.privateAddress ?? name]
    .flatMap((host) => (host === LOCALHOST ? LOCALHOST_SPELLINGS : host))
    .some((host) => namesHost(glob, host) || fitsHost(glob, host, budget));
}

/** The narrowest `host` that covers a connection. */
export function hostRuleFor({ host, port }: Endpoint): string {
  return isOnWebPort({ host, port }) ? host : `${host}:${port}`;
}
