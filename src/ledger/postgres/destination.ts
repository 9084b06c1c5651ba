// What a URL and libpq's variables say about where to connect, and how safely.
import { existsSync, readFileSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions, SecureVersion } from "node:tls";
import type pg from "pg";
import { SECOND } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { databaseName, parseDatabaseUrl } from "../../config/database.js";

const CONNECT_MS = 4 * SECOND;

const VARIABLES = {
  host: "PGHOST",
  port: "PGPORT",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslcrl: "PGSSLCRL",
  sslnegotiation: "PGSSLNEGOTIATION",
  channel_binding: "PGCHANNELBINDING",
};
const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full", "no-verify"];
const CHOICES = {
  channel_binding: ["disable", "prefer", "require"],
  gssencmode: ["disable", "prefer"],
  // sayso writes, so each of these comes to the first server that can be written.
  target_session_attrs: ["any", "read-write", "primary", "prefer-standby"],
};
/** To pass over one of these, or a misspelt one, would be to connect elsewhere or less safely than the URL says. */
const SAFETY_OPTION = /^(ssl|require|hostaddr$|service$)/;
const UNDERSTOOD = /^ssl(|mode|rootcert|cert|key|crl|negotiation|sni|compression|_m(in|ax)_protocol_version)$/;

type UrlSettings = Record<string, string | undefined>;

export interface DatabaseDestination {
  servers: { host: string; port: number }[];
  /** The ways to try a server, in order. False is plain text. */
  ways: (ConnectionOptions | false)[];
  mustBindChannel: boolean;
  /** What to do about a certificate that is refused. */
  trustRemedy: string;
  client: pg.ClientConfig;
}

export function destinationOf(url: string): DatabaseDestination {
  try {
    const written = parseDatabaseUrl(url)?.settings;
    if (!written) throw new Error("its URL cannot be read");
    const inherited = Object.entries(VARIABLES).map(([key, name]) => [key, process.env[name] || undefined]);
    const settings: UrlSettings = { ...Object.fromEntries(inherited), ...written };
    assertUnderstood(settings);
    return {
      servers: serversOf(settings),
      ...securityOf(settings, modeOf(written)),
      mustBindChannel: settings.channel_binding === "require",
      client: clientOf(settings),
    };
  } catch (error) {
    const problem = `cannot use the database ${databaseName(url)}: ${messageOf(error)}`;
    throw new SaysoError("config_invalid", problem, 'check "database" in the config');
  }
}

function assertUnderstood(settings: UrlSettings): void {
  const unknown = Object.keys(settings).find((key) => SAFETY_OPTION.test(key) && !UNDERSTOOD.test(key));
  if (unknown) throw new Error(`sayso does not support the option ${unknown}`);
  for (const [key, choices] of Object.entries(CHOICES)) {
    const value = settings[key];
    if (value && !choices.includes(value)) throw new Error(`${key} must be one of ${choices.join(", ")}`);
  }
}

function serversOf({ host = "", port = "" }: UrlSettings): DatabaseDestination["servers"] {
  const [hosts, ports] = [host.split(","), port.split(",")];
  if (ports.length > 1 && ports.length !== hosts.length)
    throw new Error(`it has ${ports.length} ports for ${hosts.length} hosts`);
  return hosts.map((name, index) => {
    const number = Number((ports[index] ?? ports[0]) || 5432);
    if (!Number.isInteger(number) || number < 1 || number > 65_535) throw new Error("a port must be from 1 to 65535");
    return { host: name || "localhost", port: number };
  });
}

/**
 * libpq checks the whole certificate only in `verify-full`. But whoever poses as the server can set the policy, so sayso
 * checks all of it whenever a URL asks for TLS. A mode has libpq's weaker meaning only with `uselibpqcompat=true`.
 */
function modeOf(written: UrlSettings): string {
  const { sslmode, ssl, sslrootcert, sslcert, sslkey, sslnegotiation, uselibpqcompat } = written;
  const inherited = process.env.PGSSLMODE || undefined;
  if (!MODES.includes(sslmode ?? inherited ?? "prefer"))
    throw new Error(`${sslmode ? "sslmode" : "PGSSLMODE"} must be one of ${MODES.join(", ")}`);
  if (sslmode) return uselibpqcompat === "true" || ["disable", "no-verify"].includes(sslmode) ? sslmode : "verify-full";
  if (sslrootcert || sslcert || sslkey) return "verify-full";
  if (ssl === "0") return "disable";
  if (ssl === "no-verify") return ssl;
  if (ssl || sslnegotiation === "direct") return "verify-full";
  if (!inherited) return process.env.PGSSLROOTCERT === "system" ? "verify-full" : "prefer";
  return ["disable", "allow", "no-verify"].includes(inherited) ? inherited : "verify-full";
}

function securityOf(settings: UrlSettings, mode: string): Pick<DatabaseDestination, "ways" | "trustRemedy"> {
  const isSystem = settings.sslrootcert === "system";
  if (isSystem && mode !== "verify-full") throw new Error("sslrootcert=system needs sslmode=verify-full");
  if (mode === "disable") return { ways: [false], trustRemedy: "" };
  const usual = join(homedir(), ".postgresql", "root.crt");
  const rootFile = isSystem ? undefined : (settings.sslrootcert ?? (existsSync(usual) ? usual : undefined));
  if (mode === "verify-ca" && !rootFile) throw new Error("sslmode=verify-ca needs sslrootcert");
  const tls: ConnectionOptions = {
    ca: read("sslrootcert", rootFile),
    cert: read("sslcert", settings.sslcert),
    key: read("sslkey", settings.sslkey),
    crl: read("sslcrl", settings.sslcrl),
    minVersion: settings.ssl_min_protocol_version as SecureVersion | undefined,
    maxVersion: settings.ssl_max_protocol_version as SecureVersion | undefined,
    rejectUnauthorized: mode === "verify-full" || (mode !== "no-verify" && rootFile !== undefined),
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
  const trustRemedy = rootFile
    ? `check that ${rootFile} holds the authority that signed the server's certificate`
    : "name your provider's certificate authority with sslrootcert=FILE in the URL; to encrypt with no check of the " +
      "server, as psql does for sslmode=require, write sslmode=require&uselibpqcompat=true";
  // A root.crt may be there for another database, so it adds to the authorities that the URL would have without it.
  if (mode === "verify-full" && rootFile && !settings.sslrootcert)
    return { ways: [tls, { ...tls, ca: undefined }], trustRemedy };
  const mayBePlain = ["allow", "prefer"].includes(mode) && settings.sslnegotiation !== "direct";
  if (!mayBePlain || settings.channel_binding === "require") return { ways: [tls], trustRemedy };
  return { ways: mode === "allow" ? [false, tls] : [tls, false], trustRemedy };
}

function read(option: string, file: string | undefined): Buffer | undefined {
  try {
    return file === undefined ? undefined : readFileSync(file);
  } catch (error) {
    throw new Error(`${option}: ${messageOf(error)}`);
  }
}

function clientOf(settings: UrlSettings): pg.ClientConfig {
  const { password, dbname, options, application_name, sslnegotiation, channel_binding = "disable" } = settings;
  const seconds = Number(settings.connect_timeout);
  return {
    // As psql does. pg would otherwise go by $USER, which a service may lack.
    user: settings.user ?? (process.env.PGUSER || process.env.USER || userInfo().username),
    password,
    database: dbname,
    options,
    application_name,
    fallback_application_name: "sayso",
    statement_timeout: Number(settings.statement_timeout) || undefined,
    connectionTimeoutMillis: seconds > 0 ? seconds * SECOND : CONNECT_MS,
    sslnegotiation: sslnegotiation as pg.ClientConfig["sslnegotiation"],
    enableChannelBinding: channel_binding !== "disable",
  };
}
