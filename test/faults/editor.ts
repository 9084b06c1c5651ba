import { setTimeout as sleep } from "node:timers/promises";
import type { Running } from "../support/process.js";
import type { Dice } from "./dice.js";
import { Prober } from "./prober.js";
import type { Stage } from "./stage.js";

/** A CLI process that edits the policy. `saved` is whether it said that it had. */
export interface Writer {
  /** The rule is for `work NAME`. */
  name: string;
  process: Running;
  saved: Promise<boolean>;
}

/** Adds and removes rules with the CLI, and notes what it is told. */
export class Editor {
  private rules = 0;
  private readonly probers: Prober[];

  constructor(private readonly stage: Stage) {
    this.probers = stage.daemons.map((daemon) => new Prober(daemon, stage.remotes[0]));
  }

  add(under: string[] = []): Writer {
    const name = `rule${this.rules++}`;
    const process = this.stage.operator.sayso(["rules", "add", `work ${name}`, "--agent", "probe"], {}, under);
    const saved = this.outcome(process, /^(?:Added|Already there:) (\w+)/).then(async (id) => {
      if (!id) return false;
      this.stage.journal.added.set(name, id);
      await this.probe(name, "allowed");
      return true;
    });
    return { name, process, saved };
  }

  /** Removes a rule that was added, or adds one if there is none. */
  remove(): Writer {
    const { added, revoking } = this.stage.journal;
    const [name, ruleId] = [...added].findLast(([name]) => !revoking.has(name)) ?? [];
    return name ? this.revoke({ name, ruleId }) : this.add();
  }

  revoke(target: { name: string; ruleId: string; request?: string }): Writer {
    const { journal } = this.stage;
    const revocation = { ...target, confirmed: false };
    journal.revoking.add(target.name);
    journal.revocations.push(revocation);
    const process = this.stage.operator.sayso(["rules", "remove", target.ruleId]);
    const saved = this.outcome(process, /^Removed (\w+)/).then(async (id) => {
      revocation.confirmed = id !== undefined;
      if (id && !target.request) await this.probe(target.name, "denied");
      return revocation.confirmed;
    });
    return { name: target.name, process, saved };
  }

  any(dice: Dice) {
    return dice.oneIn(3) ? this.remove() : this.add();
  }

  async keepEditing(dice: Dice) {
    while (this.stage.phase === "working") {
      await this.any(dice).saved;
      await dice.dawdle(500, 3000);
    }
  }

  private async outcome(process: Running, success: RegExp) {
    const { status, signal, stdout, stderr } = await process.done;
    const id = success.exec(stdout)?.[1];
    const explained =
      signal === "SIGKILL" || (status !== 0 && /could not write|there is no rule|the database/.test(stderr));
    this.stage.journal.demand(id || explained, `an edit ended with ${signal ?? status} and no cause: ${stderr}`);
    if (/ENOSPC|EFBIG/.test(stderr)) this.stage.journal.count("edits refused for want of room");
    return id;
  }

  /** An edit is in force by the next request, at every daemon that answers one. */
  private async probe(name: string, expected: "allowed" | "denied") {
    const { journal } = this.stage;
    const asking = this.probers.map(async (prober) => {
      for (const [door, status = expected] of await prober.ask(name)) {
        const mayBeGone = expected === "allowed" && journal.revoking.has(name);
        journal.demand(status === expected || mayBeGone, `${name} was ${status} at the ${door} just after its edit`);
      }
    });
    // A daemon may be paused until this very edit is done.
    await Promise.race([Promise.all(asking), sleep(500)]);
  }
}
