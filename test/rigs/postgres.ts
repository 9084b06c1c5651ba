// A PostgreSQL server of the tests' own, on loopback, from Debian's package.
import { execFile } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "../support/hub.js";
import { Running } from "../support/process.js";

const VERSIONS = "/usr/lib/postgresql";
/** PostgreSQL refuses to run as root. */
export const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** It needs percent-encoding, so that both of its forms can be looked for in what sayso prints. */
export const PASSWORD = "s3cret/horse battery";

export function program(name: string) {
  const versions = existsSync(VERSIONS) ? readdirSync(VERSIONS).sort((a, b) => Number(b) - Number(a)) : [];
  const found = versions.map((version) => join(VERSIONS, version, "bin", name)).find(existsSync);
  if (!found) throw new Error(`there is no ${name} in ${VERSIONS}; run: apt-get install postgresql`);
  return found;
}

export class Cluster {
  private readonly root = mkdtempSync(join(tmpdir(), "sayso-postgres-"));
  private readonly asOwner = { ...NOBODY, cwd: this.root, env: { LC_ALL: "C" } };
  private server: Running | undefined;
  private databases = 0;
  port = 0;

  static async create() {
    const cluster = new Cluster();
    const { root, asOwner } = cluster;
    if (NOBODY) chownSync(root, NOBODY.uid, NOBODY.gid);
    writeFileSync(join(root, "password"), PASSWORD, { mode: 0o644 });
    const login = ["--username=admin", "--pwfile=password", "--auth=scram-sha-256"];
    await promisify(execFile)(program("initdb"), ["--pgdata=data", "--encoding=UTF8", "--no-sync", ...login], asOwner);
    cluster.port = await freePort();
    await cluster.start();
    await cluster.query(`create role sayso login password '${PASSWORD}'`);
    return cluster;
  }

  async start() {
    const where = ["-D", "data", "-h", "127.0.0.1", "-p", String(this.port), "-k", ""];
    this.server = new Running(program("postgres"), where, this.asOwner);
    await this.server.waitForOutput(/ready to accept connections/);
  }

  /** A crash ends every process at once, and the next start recovers from the log. */
  async stop(how: "cleanly" | "crash" = "cleanly") {
    await this.server?.kill(how === "crash" ? "SIGQUIT" : "SIGINT");
  }

  async restart(how?: "cleanly" | "crash") {
    await this.stop(how);
    await this.start();
  }

  async turnOnTls(cert: Buffer, key: Buffer) {
    for (const [name, content] of Object.entries({ "server.crt": cert, "server.key": key })) {
      const file = join(this.root, "data", name);
      writeFileSync(file, content, { mode: 0o600 });
      if (NOBODY) chownSync(file, NOBODY.uid, NOBODY.gid);
    }
    await this.query("alter system set ssl = on");
    await this.restart();
  }

  /** Puts these lines at the top of pg_hba.conf. */
  async admit(...lines: string[]) {
    const file = join(this.root, "data", "pg_hba.conf");
    writeFileSync(file, [...lines, readFileSync(file, "utf8")].join("\n"));
    await this.restart();
  }

  /** Makes an empty database, and gives its URL for an owner who is no superuser. */
  async createDatabase(options = "") {
    const name = `db${++this.databases}`;
    await this.query(`create database ${name} owner sayso ${options}`);
    return this.url("sayso", name);
  }

  /** By default as the superuser. */
  async query(text: string, url = this.url("admin", "postgres")) {
    const client = new pg.Client(url);
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }

  async close() {
    await this.stop("crash");
    rmSync(this.root, { recursive: true, force: true });
  }

  private url(user: string, database: string) {
    return `postgres://${user}:${encodeURIComponent(PASSWORD)}@127.0.0.1:${this.port}/${database}`;
  }
}
