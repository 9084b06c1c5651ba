import { openPostgres } from "../../src/ledger/postgres/open.js";
import { PolicyRow } from "../../src/store/policy-row.js";
import type { Cluster } from "../rigs/postgres.js";
import { Relay } from "../rigs/relay.js";
import { freePort } from "../support/hub.js";
import type { Sandbox } from "../support/sandbox.js";
import { Daemon } from "./daemon.js";
import type { Editor } from "./editor.js";
import { connectionFaults, deposingFaults, serverFaults } from "./failover.js";
import { daemonFaults, type PacedDeck } from "./faults.js";
import { LEDGER_QUERIES, POLICY, Stage } from "./stage.js";

/** Two hubs on one database, each through a relay of its own. Every agent is on another machine, and knows both. */
export class PostgresStage extends Stage {
  /** On a busy machine, one post after another through relays and a database is too slow to count as a burst. */
  override readonly needsGroups = false;
  constructor(
    box: Sandbox,
    cli: string,
    readonly cluster: Cluster,
    private readonly database: string,
  ) {
    super(box, cli);
  }

  get workplaces() {
    return this.remotes;
  }

  protected async setUp(config: (port: number) => object) {
    const { database } = this;
    this.operator = this.addMachine("operator");
    const backend = await openPostgres(database);
    await new PolicyRow(backend).change(() => POLICY);
    await backend.session.close();
    this.operator.box.writeConfig({ database });
    for (const name of ["first", "second"]) {
      const daemon = new Daemon(this, this.addMachine(name), await freePort());
      daemon.databaseLine = await Relay.to(database);
      daemon.machine.relays.push(daemon.databaseLine);
      daemon.machine.box.writeConfig({ ...config(daemon.port), database: daemon.databaseLine.url });
      this.daemons.push(daemon);
    }
    return database;
  }

  protected async policyText() {
    return (await this.query("select text from policy"))[0].text;
  }

  async ledger() {
    return { unfinished: await this.query(LEDGER_QUERIES.unfinished), copies: await this.query(LEDGER_QUERIES.copies) };
  }

  /** Whom the database elected last. `election` differs for each time. */
  async lastElected() {
    const [seat] = await this.query("select state_dir, xmin::text as election from active_daemon");
    return { daemon: this.daemons.find(({ stateDir }) => stateDir === seat.state_dir), election: seat.election };
  }

  decks(editor: Editor): PacedDeck[] {
    // These are one deck, so that a deposed hub has a successor. The server can still fail in the midst of any of them.
    const hubs = { ...daemonFaults(this, editor), ...deposingFaults(this, editor), ...connectionFaults(this) };
    return [
      [hubs, 3],
      [serverFaults(this), 14],
    ];
  }

  /** It outlasts a restart of the server. */
  private query(text: string) {
    const url = `${this.database}?options=--search_path%3Dsayso`;
    let failure: Error | undefined;
    const attempt = () =>
      this.cluster.query(text, url).catch((error) => {
        failure = error;
        return undefined;
      });
    return this.until(() => `the database: ${failure}`, attempt, 200);
  }
}
