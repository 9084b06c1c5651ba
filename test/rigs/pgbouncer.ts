// A PgBouncer of the tests' own, on loopback, in front of one database.
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "../support/hub.js";
import { Running } from "../support/process.js";
import { NOBODY, PASSWORD } from "./postgres.js";

const PROGRAM = "/usr/sbin/pgbouncer";

export class PgBouncer {
  private readonly root = mkdtempSync(join(tmpdir(), "sayso-pgbouncer-"));
  private running: Running;

  private constructor(
    private readonly database: URL,
    private readonly port: number,
  ) {}

  static async before(database: string, settings: object) {
    if (!existsSync(PROGRAM)) throw new Error(`there is no ${PROGRAM}; run: apt-get install pgbouncer`);
    const pooler = new PgBouncer(new URL(database), await freePort());
    chmodSync(pooler.root, 0o755);
    writeFileSync(join(pooler.root, "users"), `"sayso" "${PASSWORD}"\n`, { mode: 0o644 });
    pooler.write(settings);
    pooler.running = new Running(PROGRAM, ["pgbouncer.ini"], { ...NOBODY, cwd: pooler.root, env: {} });
    await pooler.running.waitForOutput(/process up/);
    return pooler;
  }

  /** The database, by way of the pooler. */
  get url() {
    return Object.assign(new URL(this.database), { port: this.port }).href;
  }

  /** Its clients stay connected. */
  async reload(settings: object) {
    this.write(settings);
    this.running.child.kill("SIGHUP");
    await this.running.waitForOutput(/re-reading config/);
  }

  async close() {
    await this.running.kill();
    rmSync(this.root, { recursive: true, force: true });
  }

  private write(settings: object) {
    const listener = { listen_addr: "127.0.0.1", listen_port: this.port, unix_socket_dir: "" };
    const all = { ...listener, auth_type: "scram-sha-256", auth_file: "users", ...settings };
    const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}`);
    const text = ["[databases]", `* = host=127.0.0.1 port=${this.database.port}`, "[pgbouncer]", ...lines, ""];
    writeFileSync(join(this.root, "pgbouncer.ini"), text.join("\n"), { mode: 0o644 });
  }
}
