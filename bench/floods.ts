// One machine's allowed command while another floods the hub, beside the same hub when it is idle.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "node:tls";
import { buildSync } from "esbuild";
import { localHost } from "../src/base/local-host.js";
import { FactSheet } from "../src/client/fact-sheet.js";
import { HubSandbox } from "../test/support/hub.js";
import { range } from "../test/support/range.js";
import { openConnection } from "./connection.js";
import { type Figure, median, timeMs } from "./figure.js";
import { withCluster } from "./postgres.js";

const CONNECTIONS = Number(process.env.SAYSO_BENCH_CONNECTIONS ?? 800);
/** A machine's first half second of the hub's time is free. */
const SETTLING_MS = 1000;
const FLOODED_MS = 2000;
const IDLE_MS = 500;

/** `UNIQUE` in the token or the body stands for a new word each time. */
export interface FloodPlan {
  port: number;
  ca: string;
  width: number;
  token?: string;
  path: string;
  body?: object;
  /** Every answer must hold this. */
  expected: string;
}

/** A post with all the facts that the hub wants for it. */
async function wholePost(hub: HubSandbox, token: string, command: string) {
  const sheet = new FactSheet(localHost);
  for (;;) {
    const facts = { home: hub.home, bsd: false, scratch: [], stateDir: join(hub.home, "none"), disk: sheet.facts };
    const post = { command, cwd: hub.project, path: hub.env.PATH, facts };
    const { status, body } = await hub.callHub(token, "POST", "/v1/requests", post);
    if (status !== 428) return post;
    sheet.answer(body.error.wanted);
  }
}

/** The calls are spaced out, so that a hub's quick spells do not give most of the samples. */
async function medianMs(hub: HubSandbox, token: string, post: object, forMs: number) {
  const socket = connect({ host: "127.0.0.1", port: hub.port, ca: readFileSync(hub.certificate.cert) });
  const over = await openConnection(socket, `authorization: Bearer ${token}\r\n`);
  const ask = () => over.send("POST", "/v1/requests", post, '"allowed"');
  await ask();
  const times: number[] = [];
  for (const endAt = performance.now() + forMs; performance.now() < endAt; await sleep(20))
    times.push(await timeMs(ask));
  over.close();
  return median(times);
}

async function floodsOn(where: string, config: { database?: string }): Promise<Figure[]> {
  const hub = new HubSandbox();
  try {
    await hub.program("git").program("deploy").serveHub(config);
    await hub.cli(["rules", "add", "git status"]);
    const flooder = join(hub.root, "flooder.mjs");
    buildSync({ entryPoints: ["bench/flooder.ts"], outfile: flooder, bundle: true, platform: "node", format: "esm" });
    const [bystander, token] = [await hub.addToken("bystander"), await hub.addToken("flooder")];
    const [allowed, asking] = [await wholePost(hub, token, "git status"), await wholePost(hub, token, "deploy")];
    const report = { session: "UNIQUE", cwd: hub.project, event: "started" };
    const plans: Record<string, Omit<FloodPlan, "port" | "ca" | "width">> = {
      "allowed commands": { token, path: "/v1/requests", body: allowed, expected: '"allowed"' },
      "bad tokens": { token: "UNIQUE", path: "/v1/requests", body: allowed, expected: '"unauthorized"' },
      "health checks": { path: "/v1/health", expected: '"active"' },
      "session reports": { token, path: "/v1/sessions", body: report, expected: '"session"' },
      steps: { token, path: "/v1/steps", body: { session: "UNIQUE", wait: 1 }, expected: '"passed"' },
      asks: { token, path: "/v1/requests", body: { ...asking, session: "UNIQUE" }, expected: '"status"' },
    };
    for (const _ of range(200)) await hub.callHub(bystander, "POST", "/v1/requests", allowed);

    const figures: Figure[] = [];
    for (const [kind, plan] of Object.entries(plans)) {
      const idle = await medianMs(hub, bystander, allowed, IDLE_MS);
      const whole: FloodPlan = { ...plan, port: hub.port, ca: hub.certificate.cert, width: CONNECTIONS };
      const flood = hub.spawn(process.execPath, [flooder, JSON.stringify(whole)]);
      await flood.waitForOutput(/flooding/);
      await sleep(SETTLING_MS);
      const value = await medianMs(hub, bystander, allowed, FLOODED_MS);
      if (flood.exited) throw new Error(`the flood of ${kind} ended: ${flood.output}`);
      await flood.kill();
      // This call is the last in the flooder's line, so the hub is idle once it is answered.
      await hub.callHub(token, "POST", "/v1/steps", {});
      const name = `an allowed command beside a flood of ${kind} over ${CONNECTIONS} connections, on ${where}`;
      figures.push({ name, unit: "ms", value, baseline: { name: "an idle hub", value: idle }, target: { atMost: 3 } });
    }
    return figures;
  } finally {
    await hub.close();
  }
}

export const floods = async () => [
  ...(await floodsOn("SQLite", {})),
  ...(await withCluster(async (cluster) => floodsOn("PostgreSQL", { database: await cluster.createDatabase() }))),
];
