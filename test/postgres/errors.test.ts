import { expect } from "vitest";
import { PASSWORD } from "../rigs/postgres.js";
import { freePort } from "../support/hub.js";
import { waitFor } from "../support/wait.js";
import { test } from "./fixtures.js";

const ENCODED = encodeURIComponent(PASSWORD);

test("a database that cannot be used gives the cause, and never the password", async ({ box, cluster, database }) => {
  const newer = await cluster.createDatabase();
  await box.writeConfig({ database: newer }).cli(["rules", "add", "ls"]);
  await cluster.query("update sayso.schema_version set version = version + 1", newer);
  const readOnly = await cluster.createDatabase();
  await cluster.query(`alter database ${new URL(readOnly).pathname.slice(1)} set default_transaction_read_only = on`);
  const causes: [string, RegExp][] = [
    [database.replace("postgres:", "mysql:"), /config\.json:2:\d+: database: must be a URL/],
    [database.replace(ENCODED, PASSWORD), /percent-encoded/],
    [database.replace(ENCODED, "5432/s3cret"), /percent-encoded/],
    [database.replace(String(cluster.port), String(await freePort())), /ECONNREFUSED/],
    [database.replace(ENCODED, `${ENCODED}2`), /password authentication failed for user "sayso"/],
    [database.replace(`:${ENCODED}`, ""), /wants a password/],
    [`${database}x`, /does not exist; make it with `createdb`/],
    [`${database}?sslmode=verify-full`, /does not support SSL/],
    [await cluster.createDatabase("template template0 encoding 'LATIN1'"), /its encoding is LATIN1/],
    [readOnly, /read-only/],
    [newer, /a newer sayso wrote the database postgres:\/\/sayso@127.0.0.1:\d+\/db\d+; upgrade sayso/],
  ];
  for (const [url, cause] of causes) {
    box.writeConfig({ database: url });
    for (const { status, stdout, stderr } of await Promise.all([box.cli(["serve"]), box.cli(["rules", "list"])])) {
      expect(stderr).toMatch(cause);
      expect(stdout + stderr).not.toContain("s3cret");
      expect([69, 78]).toContain(status);
    }
  }
});

test("an empty database does not take the place of the rules in the state directory", async ({ box, database }) => {
  await box.cli(["rules", "add", "rm", "--deny"]);
  box.writeConfig({ database });
  for (const args of [["serve"], ["rules", "add", "ls"], ["check", "rm x"], ["audit"], ["machines", "add", "ci"]]) {
    expect(await box.cli(args)).toMatchObject({
      status: 78,
      stderr: expect.stringMatching(/migrate --to URL.*--fresh/),
    });
  }
  await box.serve(["--fresh"]);
  expect((await box.ask("rm x")).status).toBe("pending");
  expect(box.policy().agents["*"].denylist).toHaveLength(1);
});

test.for(["URL", "PASSWORD", "PGPASSWORD"])(
  "a resumed agent does not inherit the %s",
  async (name, { box, database }) => {
    const [url, value] = {
      URL: [`\${URL}`, database],
      PASSWORD: [database.replace(ENCODED, `\${PASSWORD}`), ENCODED],
      PGPASSWORD: [database.replace(`:${ENCODED}`, ""), PASSWORD],
    }[name];
    box.program("wake", "env > all; mv all inherited");
    box.writeConfig({ database: url, agents: { main: { resume: { command: ["wake"] } } } });
    const daemon = await box.serve([], { env: { [name]: value, OTHER: "kept" } });
    await box.decide((await box.ask("uname", { session: "s", resume: "decision" })).id, "deny");
    const inherited = await waitFor(() => box.read("inherited"));
    expect(inherited).toContain("OTHER=kept");
    expect(inherited + daemon.output).not.toContain("s3cret");
  },
);
