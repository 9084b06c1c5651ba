// Each URL is given to sayso and to psql, against the same servers.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { Session } from "../../src/ledger/postgres/session.js";
import { Cluster, PASSWORD, program } from "../rigs/postgres.js";
import { makeCertificate } from "../support/certificate.js";
import { freePort } from "../support/hub.js";

const HOW = `select case when ssl then 'tls' else 'plain' end || current_setting('application_name') as how
  from pg_stat_ssl where pid = pg_backend_pid()`;
const home = mkdtempSync(join(tmpdir(), "sayso-urls-"));
const { cert, key } = makeCertificate(home, "database", "DNS:localhost");
const words = { CA: cert, OTHER: makeCertificate(home, "other").cert, TLS: "", PLAIN: "", DOWN: "" };
let clusters: Cluster[] = [];

beforeAll(async () => {
  clusters = [await Cluster.create(), await Cluster.create()];
  const [secure, plain] = clusters;
  for (const name of ["either", "tls_only", "plain_only", "cleartext", "trusted"])
    await secure.query(`create database ${name}`);
  await secure.admit(
    "hostnossl tls_only all all reject",
    "hostssl plain_only all all reject",
    "host cleartext all all password",
    "host trusted all all trust",
  );
  await secure.turnOnTls(readFileSync(cert), readFileSync(key));
  for (const name of ["either", "tls_only"]) await plain.query(`create database ${name}`);
  await plain.query("alter database tls_only set default_transaction_read_only = on");
  Object.assign(words, { TLS: secure.port, PLAIN: plain.port, DOWN: await freePort() });
}, 120_000);
afterEach(() => void vi.unstubAllEnvs());
afterAll(async () => {
  await Promise.all(clusters.map((cluster) => cluster.close()));
  rmSync(home, { recursive: true });
});

const fill = (text: string) => text.replace(/\b(CA|OTHER|TLS|PLAIN|DOWN)\b/g, (word) => words[word]);
const urlOf = (rest: string) => `postgres://sayso:${encodeURIComponent(PASSWORD)}@${fill(rest)}`;

async function bySayso(rest: string, env = {}) {
  for (const [name, value] of Object.entries({ HOME: home, ...env })) vi.stubEnv(name, fill(value));
  try {
    const session = await Session.open(urlOf(rest), 30_000);
    const { rows } = await session.query<{ how: string }>(HOW);
    await session.close();
    return rows[0].how.replace(/sayso$/, "");
  } catch (error) {
    expect(error.message).not.toContain("s3cret");
    return error.message;
  }
}

function byPsql(rest: string, env = {}) {
  const variables = Object.entries({ HOME: home, ...env }).map(([name, value]) => [name, fill(value)]);
  return promisify(execFile)(program("psql"), ["-XAtwc", HOW, urlOf(rest)], {
    env: Object.fromEntries(variables),
  }).then(
    ({ stdout }) => stdout.trim().replace(/psql$/, ""),
    () => "fails",
  );
}

async function expectAsPsql(rest: string, expected: string | RegExp, added = "", env = {}) {
  expect(await byPsql(rest, env)).toBe(typeof expected === "string" ? expected : "fails");
  expect(await bySayso(rest + added, env)).toMatch(typeof expected === "string" ? RegExp(`^${expected}$`) : expected);
}

const VERIFIED = "sslmode=verify-full&sslrootcert=CA";

test.for<[string, string | RegExp]>([
  ["localhost:TLS/either", "tls"],
  ["localhost:TLS/tls_only", "tls"],
  ["localhost:TLS/plain_only", "plain"],
  ["localhost:PLAIN/either", "plain"],
  ["localhost:TLS/either?sslmode=disable", "plain"],
  ["localhost:TLS/tls_only?sslmode=disable", /pg_hba.conf rejects/],
  ["localhost:PLAIN/either?sslmode=require", /does not support SSL/],
  ["localhost:TLS/plain_only?sslmode=require&sslrootcert=CA", /pg_hba.conf rejects/],
  ["localhost:TLS/either?sslmode=require&sslrootcert=CA", "tls"],
  ["localhost:TLS/either?sslmode=require&sslrootcert=OTHER", /certificate.*check that .*other.crt holds/],
  ["localhost:TLS/either?sslmode=verify-ca&sslrootcert=CA", "tls"],
  [`localhost:TLS/either?${VERIFIED}`, "tls"],
  [`127.0.0.1:TLS/either?${VERIFIED}`, /does not match certificate/],
  [`localhost:TLS/either?${VERIFIED}x`.replace("CAx", "/no/such"), /sslrootcert: ENOENT/],
  ["localhost:TLS/either?sslrootcert=system&sslmode=verify-full", /self.signed certificate; name your provider/],
  ["localhost:TLS/either?sslmode=requir", /sslmode must be one of/],
  ["localhost:TLS/either?sslmod=require", /does not support the option sslmod/],
  ["localhost:TLS/either?gssencmode=require", /gssencmode must be/],
  [`localhost:TLS/either?${VERIFIED}&channel_binding=require`, "tls"],
  ["localhost:TLS/either?channel_binding=require", "tls"],
  ["localhost:TLS/cleartext?channel_binding=prefer", "tls"],
  ["localhost:TLS/cleartext?channel_binding=require", /requires channel binding/],
  ["localhost:TLS/trusted?channel_binding=require", /requires channel binding/],
  ["localhost:TLS/either?channel_binding=require&sslmode=disable", /requires channel binding/],
  ["localhost:PLAIN/either?channel_binding=require", /does not support SSL/],
  ["localhost:DOWN,localhost:TLS/either", "tls"],
  ["[::1]:DOWN,127.0.0.1:PLAIN,localhost:TLS/either", "plain"],
  ["/either?host=localhost,localhost&port=DOWN,TLS", "tls"],
  ["localhost:PLAIN,localhost:TLS/tls_only?target_session_attrs=read-write", "tls"],
  [
    "localhost:DOWN,localhost:PLAIN/tls_only?target_session_attrs=read-write",
    /localhost:\d+: connect ECONNREFUSED.*; localhost:\d+: it is read-only/,
  ],
  ["localhost:TLS/either?target_session_attrs=standby", /target_session_attrs must be/],
  ["localhost:TLS,localhost:PLAIN/either?password=s3cret2", /: password authentication failed for user "sayso"; check/],
  ["localhost:TLS/either?application_name=-named&options=-c%20jit%3Doff", "tls-named"],
  ["localhost:TLS/either?options=-c%20no_such%3D1", /unrecognized configuration parameter "no_such"/],
])("as psql: %s", ([rest, expected]) => expectAsPsql(rest, expected));

test.for<[string, string, RegExp]>([
  ["localhost:TLS/either?sslmode=require", "tls", /self.signed certificate; .*sslrootcert=FILE.*uselibpqcompat=true/],
  ["localhost:TLS/either?sslmode=prefer", "tls", /self.signed certificate/],
  ["localhost:PLAIN/either?sslmode=prefer", "plain", /does not support SSL/],
  ["localhost:TLS/either?sslmode=prefer&sslrootcert=OTHER", "plain", /certificate/],
  ["localhost:TLS/either?sslmode=allow", "plain", /self.signed certificate/],
  ["localhost:TLS/tls_only?sslmode=allow", "tls", /self.signed certificate/],
  ["127.0.0.1:TLS/either?sslmode=require&sslrootcert=CA", "tls", /does not match.*uselibpqcompat=true/],
  ["127.0.0.1:TLS/either?sslmode=verify-ca&sslrootcert=CA", "tls", /does not match.*uselibpqcompat=true/],
])("checked in full, and as psql only when the URL says so: %s", async ([rest, byLibpq, cause]) => {
  expect(await bySayso(rest)).toMatch(cause);
  await expectAsPsql(rest, byLibpq, "&uselibpqcompat=true");
});

test.for<[string, RegExp]>([
  ["localhost:TLS/either?sslmode=require&sslrootcert=OTHER", /certificate/],
  ["localhost:PLAIN/either?sslmode=require", /does not support SSL/],
  ["localhost:TLS/either?sslmode=verify-ca", /needs sslrootcert/],
])("libpq's meanings refuse what psql does: %s", ([rest, cause]) => expectAsPsql(rest, cause, "&uselibpqcompat=true"));

test.for<[string, object]>([
  ["?ssl=true", {}],
  ["?sslrootcert=OTHER", {}],
  ["?sslrootcert=system", {}],
  ["", { PGSSLMODE: "require" }],
])("the other ways to ask for TLS check the certificate too: %s %o", async ([query, env]) => {
  expect(await bySayso(`localhost:TLS/either${query}`, env)).toMatch(/certificate/);
});

test("the root certificate can come from a variable, or from its usual place", async () => {
  await expectAsPsql("localhost:TLS/either", "tls", "", { PGSSLMODE: "verify-full", PGSSLROOTCERT: "CA" });
  vi.unstubAllEnvs();
  const other = join(home, "other");
  mkdirSync(join(other, ".postgresql"), { recursive: true });
  writeFileSync(join(other, ".postgresql", "root.crt"), readFileSync(cert));
  await expectAsPsql("localhost:TLS/either?sslmode=verify-full", "tls", "", { HOME: other });
});
