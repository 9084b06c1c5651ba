// A standby's takeover, and a decision on PostgreSQL beside one on SQLite.

import { setTimeout as sleep } from "node:timers/promises";
import { SaysoClient } from "../src/client/client.js";
import { Cluster } from "../test/rigs/postgres.js";
import { HubSandbox } from "../test/support/hub.js";
import { range } from "../test/support/range.js";
import { waitFor } from "../test/support/wait.js";
import { decisionTimer, FORTY_RULES } from "./decisions.js";
import { type Figure, inSandbox, inTurns, timeMs } from "./figure.js";

const TAKEOVERS = 5;

export async function withCluster(work: (cluster: Cluster) => Promise<Figure[]>) {
  const cluster = await Cluster.create();
  try {
    return await work(cluster);
  } finally {
    await cluster.close();
  }
}

/** Seconds from the signal to the first allowed command through the standby. The old hub then comes back as a standby. */
async function timeTakeover(hubs: HubSandbox[], config: { database: string }, token: string, signal: NodeJS.Signals) {
  const [active, standby] = (await hubs[0].health()).role === "active" ? hubs : hubs.toReversed();
  const client = new SaysoClient({ url: standby.url, ca: standby.certificate.cert, token });
  const request = { command: "git status", cwd: standby.project, path: standby.env.PATH };
  const isAllowed = async () => (await client.ask(request).catch(() => undefined))?.status === "allowed";
  // The signal falls anywhere between two of the daemons' polls.
  await sleep(Math.random() * 1000);
  if ((await standby.health()).role !== "standby") throw new Error("the standby took over too early");
  const ms = await timeMs(() => {
    active.daemon.child.kill(signal);
    return waitFor(isAllowed);
  });
  await active.daemon.kill();
  await active.serveHub(config);
  return ms / 1000;
}

export const takeover = () =>
  withCluster(async (cluster) => {
    const config = { database: await cluster.createDatabase() };
    const hubs = [new HubSandbox(), new HubSandbox()];
    try {
      for (const hub of hubs) await hub.program("git").serveHub(config);
      await hubs[0].cli(["rules", "add", "git status"]);
      const token = await hubs[0].addToken("laptop");
      const slowest = async (after: string, signal: NodeJS.Signals, atMost: number): Promise<Figure> => {
        const times: number[] = [];
        for (const _ of range(TAKEOVERS)) times.push(await timeTakeover(hubs, config, token, signal));
        const name = `takeover after ${after}, the slowest of ${TAKEOVERS}`;
        return { name, unit: "s", value: Math.max(...times), target: { atMost } };
      };
      return [await slowest("a kill", "SIGKILL", 3), await slowest("a pause", "SIGSTOP", 10)];
    } finally {
      await Promise.all(hubs.map((hub) => hub.close()));
    }
  });

export const postgres = () =>
  withCluster((cluster) =>
    inSandbox((local) =>
      inSandbox(async (remote) => {
        await local.writePolicy(FORTY_RULES).serve();
        const database = await cluster.createDatabase();
        const moved = await remote.writePolicy(FORTY_RULES).cli(["migrate", "--to", database]);
        if (moved.status !== 0) throw new Error(moved.stderr);
        await remote.writeConfig({ database }).serve();
        const timers = [await decisionTimer(remote, 0), await decisionTimer(local, 0)];
        const figure = async (word: string): Promise<Figure> => {
          const [value, base] = await inTurns(201, ...timers.map((time) => () => time(`allow-${word}`)));
          const name = `from "${word}" to the waiter's answer, on PostgreSQL`;
          return { name, unit: "ms", value, baseline: { name: "on SQLite", value: base }, target: { atMost: 3 } };
        };
        return [await figure("once"), await figure("always")];
      }),
    ),
  );
