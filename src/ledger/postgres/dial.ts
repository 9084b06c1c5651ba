// From a URL to a connection with the primary server, by trying its hosts in turn as libpq does.
import type { ConnectionOptions, TLSSocket } from "node:tls";
import pg from "pg";
import { codeOf, messageOf, SaysoError } from "../../base/error.js";
import { databaseName, passwordsIn } from "../../config/database.js";
import { type DatabaseDestination, destinationOf } from "./destination.js";

const NO_ENTRY_IN_HBA = "28000";
const STARTING_OR_STOPPING = "57P03";
const NO_TLS = "The server does not support SSL connections";

const REMEDIES: Record<string, string> = {
  [NO_ENTRY_IN_HBA]: 'check the user in "database", and the server\'s pg_hba.conf',
  "28P01": 'check the user and the password in "database"',
  "3D000": "make it with `createdb`, or correct its name",
  ERR_TLS_CERT_ALTNAME_INVALID:
    "use a host name that the certificate has; to check only its authority, as psql does for sslmode=verify-ca, " +
    "write sslmode=verify-ca&uselibpqcompat=true",
};
const UNKNOWN_AUTHORITY = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|^CERT_SIGNATURE_FAILURE/;

export interface Dialled {
  client: pg.Client;
  /** Makes a second connection to the same server, in the same way. */
  again(): Promise<pg.Client>;
}

/** An attempt that failed. */
class Missed extends Error {
  constructor(
    cause: unknown,
    /** In another way, such as without TLS, the same server may answer otherwise. */
    readonly mayTryOtherWay = false,
  ) {
    super(causeOf(cause), { cause });
  }
}

/** A statement that gets no answer for `patienceMs` fails. */
export async function dial(url: string, patienceMs: number): Promise<Dialled> {
  const destination = destinationOf(url);
  const { servers, ways } = destination;
  const causes = new Set<string>();
  let remedy: string | undefined;
  for (const server of servers) {
    let last: Missed | undefined;
    // libpq uses no TLS on a socket in the file system, whatever the mode.
    for (const ssl of server.host.startsWith("/") ? [false as const] : ways) {
      const again = (): Promise<pg.Client> => connect(destination, { ...server, ssl, query_timeout: patienceMs });
      try {
        return { client: await ifPrimary(await again()), again };
      } catch (error) {
        last = error instanceof Missed ? error : new Missed(error);
      }
      const where = servers.length > 1 ? `${server.host}:${server.port}: ` : "";
      if (last.message !== NO_TLS || !ways.includes(false)) causes.add(where + last.message);
      const code = codeOf(last.cause) ?? "";
      remedy ??= UNKNOWN_AUTHORITY.test(code) ? destination.trustRemedy : REMEDIES[code];
      if (!last.mayTryOtherWay) break;
    }
    // A server that turns the user away speaks for them all.
    if (last?.cause instanceof pg.DatabaseError && last.cause.code !== STARTING_OR_STOPPING) break;
  }
  throw cannotConnect(url, [...causes].join("; "), remedy);
}

export function cannotConnect(url: string, cause: string, remedy?: string): SaysoError {
  const masked = passwordsIn(url).reduce((text, password) => text.replaceAll(password, "***"), cause);
  const problem = `cannot connect to the database ${databaseName(url)}: ${masked}`;
  return new SaysoError("unavailable", problem, remedy ?? 'check "database" in the config, and that the server runs');
}

type Attempt = Omit<pg.ClientConfig, "ssl"> & { ssl: ConnectionOptions | false };

async function connect(destination: DatabaseDestination, attempt: Attempt): Promise<pg.Client> {
  const client = new pg.Client({ ...destination.client, ...attempt }).on("error", () => undefined);
  const { connection } = client;
  let isAgreeingOnTls = false;
  connection.once("connect", () => {
    isAgreeingOnTls = attempt.ssl !== false;
  });
  connection.once("sslconnect", () =>
    (connection.stream as TLSSocket).once("secureConnect", () => {
      isAgreeingOnTls = false;
    }),
  );
  try {
    await Promise.race([...(destination.mustBindChannel ? [refuseUnbound(client)] : []), client.connect()]);
    return client;
  } catch (error) {
    connection.stream.destroy();
    throw new Missed(error, codeOf(error) === NO_ENTRY_IN_HBA || (isAgreeingOnTls && !isTimeout(error)));
  }
}

/** A replica grants advisory locks of its own, so a daemon on one would think itself elected. */
async function ifPrimary(client: pg.Client): Promise<pg.Client> {
  try {
    const { rowCount } = await client.query("select where current_setting('transaction_read_only') = 'off'");
    if (rowCount === 0) throw new Error("it is read-only, and sayso needs the primary server");
    return client;
  } catch (error) {
    client.connection.stream.destroy();
    throw error;
  }
}

/** pg binds the channel only where the server offers to. This hangs up on any other server, before a password is sent. */
function refuseUnbound({ connection }: pg.Client): Promise<never> {
  return new Promise((_, reject) => {
    let isProven = false;
    const refuse = (): void => {
      reject(new Error("the URL requires channel binding, which the server does not offer"));
      connection.stream.destroy();
    };
    connection.on("authenticationCleartextPassword", refuse).on("authenticationMD5Password", refuse);
    connection.on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      if (!("encrypted" in connection.stream) || !mechanisms.includes("SCRAM-SHA-256-PLUS")) refuse();
    });
    // pg fails the connection if the proof in this message is wrong.
    connection.on("authenticationSASLFinal", () => {
      isProven = true;
    });
    connection.once("readyForQuery", () => isProven || refuse());
  });
}

const isTimeout = (error: unknown): boolean => /^(Query read timeout|timeout expired)$/.test(messageOf(error));

export function causeOf(error: unknown): string {
  if (isTimeout(error)) return "it did not answer in time";
  // Node gives one error for all of a host's addresses, with no message of its own.
  const message = error instanceof AggregateError ? error.errors.map(messageOf).join(", ") : messageOf(error);
  return message.includes("client password must be") ? "it wants a password, and none was given" : message;
}
