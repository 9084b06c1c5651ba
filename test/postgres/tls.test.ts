import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { makeCertificate } from "../support/certificate.js";
import { test } from "./fixtures.js";

test("the daemon works over TLS, and only with a certificate that it can verify", async ({
  box,
  cluster,
  database,
}) => {
  const { cert, key } = makeCertificate(box.root, "database", "DNS:localhost");
  await cluster.turnOnTls(readFileSync(cert), readFileSync(key));
  const url = `${database.replace("127.0.0.1", "localhost")}?sslmode=verify-full`;
  expect((await box.writeConfig({ database: url }).cli(["serve"])).stderr).toMatch(/self.signed certificate/);

  box.writeConfig({ database: url.replace("sslmode=verify-full", "sslrootcert=system") });
  expect((await box.cli(["rules", "list"], { env: { NODE_EXTRA_CA_CERTS: cert } })).status).toBe(0);

  // Another database's root.crt hides none of Node's authorities, and lets in no other.
  mkdirSync(join(box.home, ".postgresql"), { recursive: true });
  copyFileSync(makeCertificate(box.root, "other").cert, join(box.home, ".postgresql", "root.crt"));
  box.writeConfig({ database: url });
  expect((await box.cli(["rules", "list"], { env: { NODE_EXTRA_CA_CERTS: cert } })).status).toBe(0);
  expect((await box.cli(["rules", "list"])).stderr).toMatch(/self.signed certificate/);

  await box.writeConfig({ database: `${url}&sslrootcert=${cert}` }).serve();
  expect((await box.ask("hostname")).status).toBe("pending");
  const sessions = "select ssl from pg_stat_ssl join pg_stat_activity using (pid) where usename = 'sayso'";
  expect(await cluster.query(sessions)).toEqual([{ ssl: true }]);
});
