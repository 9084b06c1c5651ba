import { closeSync, fsyncSync, linkSync, openSync, renameSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ledgerFile } from "../src/config/state.js";
import type { AuditEntry } from "../src/ledger/audit.js";
import { Ledger } from "../src/ledger/ledger.js";
import { openSqlite } from "../src/ledger/sqlite/open.js";
import { range } from "../test/support/range.js";
import type { Sandbox } from "../test/support/sandbox.js";
import { type Connection, connectTo, flood } from "./connection.js";
import { type Figure, inSandbox, inTurns, timeMs } from "./figure.js";

/** A request for a program of its own, so that each needs a grant of its own. */
function newRequest(box: Sandbox, n: number) {
  if (n === 0) box.program("tool0");
  else linkSync(join(box.bin, "tool0"), join(box.bin, `tool${n}`));
  return { command: `tool${n}`, cwd: box.project, path: box.env.PATH, session: `s${Math.floor(n / 20)}` };
}

const post = async (over: Connection, request: object): Promise<string> =>
  JSON.parse(await over.send("POST", "/v1/requests", request, '"pending"')).id;
const decide = (over: Connection, id: string, decision: string) =>
  over.send("POST", `/v1/requests/${id}/decision`, { decision }, '"allowed"');

async function fillPending(box: Sandbox, count: number) {
  const ids: string[] = [];
  await flood(join(box.stateDir, "agent.sock"), 50, count, async (over, n) =>
    ids.push(await post(over, newRequest(box, n))),
  );
  return ids;
}

export async function batching(): Promise<Figure[]> {
  const count = 1000;
  const grantAll = (width: number) =>
    inSandbox(async (box) => {
      await box.serve();
      const ids = await fillPending(box, count);
      const ms = await timeMs(() =>
        flood(join(box.stateDir, "operator.sock"), width, count, (over, n) => decide(over, ids[n], "allow-always")),
      );
      if (box.allowlist().length !== count) throw new Error("a grant was lost");
      return ms;
    });
  const [value, serial] = await inTurns(
    3,
    () => grantAll(count),
    () => grantAll(1),
  );
  const baseline = { name: "one after another", value: serial };
  return [{ name: '1,000 concurrent "always" decisions', unit: "ms", value, baseline, target: { atMost: 1 / 5 } }];
}

/** Measures from sending a decision to the waiting agent's answer. A grant is revoked again, so the policy keeps its size. */
export async function decisionTimer(box: Sandbox, firstFree: number) {
  const [agent, operator] = [await connectTo(box, "agent"), await connectTo(box, "operator")];
  let next = firstFree;
  return async (decision: string) => {
    const request = newRequest(box, next++);
    const id = await post(agent, request);
    const answered = agent.send("POST", "/v1/requests", { ...request, wait: 60 }, '"allowed"');
    await sleep(10);
    let decided = Promise.resolve("");
    const ms = await timeMs(() => {
      decided = decide(operator, id, decision);
      return answered;
    });
    for (const rule of JSON.parse(await decided).grants)
      await operator.send("DELETE", `/v1/rules/${rule}`, undefined, rule);
    return ms;
  };
}

export const FORTY_RULES = { agents: { main: { allowlist: range(40).map((n) => ({ pattern: `/opt/tool-${n}` })) } } };

export const latency = () =>
  inSandbox(async (box): Promise<Figure[]> => {
    await box.writePolicy(FORTY_RULES).serve();
    const time = await decisionTimer(box, 0);
    const text = JSON.stringify(FORTY_RULES, null, 2);
    const bare = () =>
      timeMs(() => {
        const descriptor = openSync(join(box.root, "new"), "w");
        writeSync(descriptor, text);
        fsyncSync(descriptor);
        closeSync(descriptor);
        renameSync(join(box.root, "new"), join(box.root, "file"));
      });
    const [once, always, floor] = await inTurns(
      201,
      () => time("allow-once"),
      () => time("allow-always"),
      bare,
    );
    const shared = {
      unit: "ms",
      baseline: { name: "one bare fsync and rename", value: floor },
      target: { atMost: 20 },
    };
    return [
      { name: 'from "once" to the waiter\'s answer', value: once, ...shared },
      { name: 'from "always" to the waiter\'s answer', value: always, ...shared },
    ];
  });

/** Measures from sending "always" to the answer to the next post of that command, which the new grant allows. */
async function grantTimer(box: Sandbox, size: number) {
  const by = { grantedBy: "ana (slack:U0123456789)", grantedAt: new Date().toISOString() };
  const allowlist = range(size).map((n) => ({ pattern: `/opt/bin/tool-${n}`, args: ["run"], ...by, request: `r${n}` }));
  await box.writePolicy({ agents: { main: { allowlist } } }).serve();
  const [agent, operator] = [await connectTo(box, "agent"), await connectTo(box, "operator")];
  let next = 0;
  return async () => {
    const request = newRequest(box, next++);
    const id = await post(agent, request);
    let decided = "";
    const ms = await timeMs(async () => {
      decided = await decide(operator, id, "allow-always");
      await agent.send("POST", "/v1/requests", { ...request, session: "another" }, '"allowed"');
    });
    for (const rule of JSON.parse(decided).grants) await operator.send("DELETE", `/v1/rules/${rule}`, undefined, rule);
    return ms;
  };
}

export const grants = () =>
  inSandbox((small) =>
    inSandbox(async (large): Promise<Figure[]> => {
      const [value, base] = await inTurns(201, await grantTimer(large, 10_000), await grantTimer(small, 40));
      const name = "one more grant and the next verdict, with 10,000 rules";
      return [{ name, unit: "ms", value, baseline: { name: "with 40", value: base }, target: { atMost: 5 } }];
    }),
  );

async function fillAudit(box: Sandbox, count: number, agents: number) {
  const ledger = new Ledger(openSqlite(ledgerFile(box.stateDir), { holdsLock: true }));
  const entry = (n: number): AuditEntry => {
    return {
      at: Date.now() - count + n,
      event: "verdict",
      outcome: "allowed",
      agent: `agent${n % agents}`,
      command: `git log -n ${n}`,
      cwd: box.project,
    };
  };
  for (let done = 0; done < count; done += 10_000) {
    await ledger.write(({ audit }) => audit.add(range(Math.min(10_000, count - done)).map((n) => entry(done + n))));
  }
  await ledger.close();
}

async function loaded(box: Sandbox, pending: number, auditRows: number, agents: number) {
  await fillAudit(box.writePolicy(FORTY_RULES), auditRows, agents);
  await box.serve();
  await fillPending(box, pending);
  const [time, operator] = [await decisionTimer(box, pending), await connectTo(box, "operator")];
  const listing = () => timeMs(() => operator.send("GET", "/v1/audit?agent=agent0&limit=50", undefined, '"next"'));
  return { decision: () => time("allow-always"), listing };
}

export const scale = () =>
  inSandbox((small) =>
    inSandbox(async (large): Promise<Figure[]> => {
      const full = await loaded(large, 10_000, 1_000_000, 100);
      const empty = await loaded(small, 1, 100, 1);
      // Both daemons warm up first: one has already served 10,000 requests.
      await inTurns(100, full.decision, empty.decision, full.listing, empty.listing);
      const [a, b, c, d] = await inTurns(201, full.decision, empty.decision, full.listing, empty.listing);
      const figure = (what: string, value: number, base: number): Figure => {
        const name = `${what}, with 10,000 pending and 1,000,000 audit rows`;
        return { name, unit: "ms", value, baseline: { name: "nearly empty", value: base }, target: { atMost: 2 } };
      };
      return [figure('an "always" decision', a, b), figure("one agent's last 50 audit entries", c, d)];
    }),
  );
