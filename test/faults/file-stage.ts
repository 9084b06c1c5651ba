import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { freePort } from "../support/hub.js";
import { isRoot } from "../support/needs.js";
import { Daemon } from "./daemon.js";
import { canLimitFileSize, limitFileSize, SmallDisk } from "./disk.js";
import type { Editor } from "./editor.js";
import { type Deck, daemonFaults, type PacedDeck } from "./faults.js";
import { program } from "./machine.js";
import { LEDGER_QUERIES, POLICY, Stage } from "./stage.js";

function goWithout(fault: string) {
  // A system may deny namespaces to an ordinary user, whatever is installed.
  if (process.env.SAYSO_TEST_NO_SKIPS && isRoot) throw new Error(`This machine cannot make ${fault}.`);
  console.warn(`This machine cannot make ${fault}. The run goes without.`);
}

/** One hub on SQLite and the policy file, with agents of its own beside those on other machines. */
export class FileStage extends Stage {
  private disk: SmallDisk | undefined;
  private policyFile: string;

  get workplaces() {
    return [this.operator, ...this.remotes];
  }

  protected async setUp(config: (port: number) => object) {
    const machine = this.addMachine("local");
    this.operator = machine;
    this.disk = await SmallDisk.mount(machine.box);
    machine.enter = this.disk?.enter ?? [];
    const daemon = new Daemon(this, machine, await freePort(), this.disk?.outside);
    this.daemons.push(daemon);
    this.policyFile = join(daemon.stateDir, "exec-approvals.json");
    await writeFile(this.policyFile, POLICY, { mode: 0o600 });
    await writeFile(join(daemon.stateDir, "config.json"), JSON.stringify(config(daemon.port)), { mode: 0o600 });
    return machine.box.policyFile;
  }

  protected policyText() {
    return readFile(this.policyFile, "utf8");
  }

  async ledger() {
    const file = join(this.operator.box.stateDir, "ledger.sqlite");
    const reading = this.operator.node([program("ledger"), file, JSON.stringify(LEDGER_QUERIES)]);
    const { status, stdout, stderr } = await reading.done;
    if (status !== 0) throw new Error(`the ledger cannot be read: ${stderr}`);
    return JSON.parse(stdout);
  }

  decks(editor: Editor): PacedDeck[] {
    return [
      [daemonFaults(this, editor), 6],
      [this.diskFaults(editor), 14],
    ];
  }

  private diskFaults(editor: Editor) {
    const deck: Deck = {};
    const { disk } = this;
    if (!disk) goWithout("a full disk: it needs Linux with unshare, nsenter, and root or user namespaces");
    else {
      deck["full disk"] = async (dice) => {
        disk.fill(dice.between(0, 1));
        const [saved] = await Promise.all([editor.add().saved, dice.dawdle(1500, 3000)]);
        disk.free();
        return !saved;
      };
    }
    if (!canLimitFileSize()) goWithout("a file-size limit: it needs prlimit");
    else {
      // The ledger reuses its log, so it can outlast a full disk. The larger limit stops it alone, and lets grants by.
      deck["file-size limit"] = async (dice) => {
        const { process } = await this.active();
        limitFileSize(process.child.pid, dice.pick([1000, 100_000]));
        const [saved] = await Promise.all([editor.add(["prlimit", "--fsize=1000:"]).saved, dice.dawdle(1500, 3000)]);
        if (!process.exited) limitFileSize(process.child.pid, "unlimited");
        return !saved;
      };
    }
    return deck;
  }
}
