// Calls that are on no machine's share, such as health checks and refusals, cost little each. But their callers can come
// straight back, and hundreds of them would keep the hub from all else.
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../base/duration.js";

const FREE_FOR_ONE_ADDRESS = 50;
const FREE_IN_ALL = 500;

/** It refuses nothing and keeps no queue, so a load balancer that shares a flood's address still gets its answer. */
export class Brake {
  private readonly byAddress = new Map<string, number>();
  private inAll = 0;
  private countedSince = Number.NEGATIVE_INFINITY;

  /** Past the answers that are free in each second, this takes a second. */
  async beforeAnswering(address: string): Promise<void> {
    if (performance.now() - this.countedSince >= SECOND) {
      this.byAddress.clear();
      this.inAll = 0;
      this.countedSince = performance.now();
    }
    const answered = this.byAddress.get(address) ?? 0;
    if (answered >= FREE_FOR_ONE_ADDRESS || this.inAll >= FREE_IN_ALL) return sleep(SECOND, undefined, { ref: false });
    this.byAddress.set(address, answered + 1);
    this.inAll++;
  }
}
