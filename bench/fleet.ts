// A hub with 200 machines and 2,000 waiting requests, beside one that is idle.

import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { SaysoClient } from "../src/client/client.js";
import { Ledger } from "../src/ledger/ledger.js";
import { openSqlite } from "../src/ledger/sqlite/open.js";
import { HubSandbox } from "../test/support/hub.js";
import { range } from "../test/support/range.js";
import { SAYSO } from "../test/support/sandbox.js";
import { waitFor } from "../test/support/wait.js";
import { allowEverydayCommands, COMMANDS } from "./allowed.js";
import { type Figure, timeMs } from "./figure.js";
import { residentMb } from "./memory.js";

const MACHINES = 200;
const WAITING_ON_EACH = 10;
/** Memory rises for the first several times that the waiters post again, so a short run would understate it. */
const MEASURED_MS = 400_000;

const CLIENT = fileURLToPath(new URL("client.js", `file://${SAYSO}`));
const WAITERS = `
const { SaysoClient } = await import(process.argv[1]);
const { url, ca, cwd, tokens, each } = JSON.parse(process.argv[2]);
const clients = tokens.map((token) => new SaysoClient({ url, ca, token }));
for (let n = 0; n < each; n++) {
  for (const client of clients) {
    await new Promise((onPending) => client.wait({ command: "git push origin topic-" + n, cwd }, { onPending }));
  }
}
console.log("all wait");`;

async function startHub(hub: HubSandbox) {
  allowEverydayCommands(hub);
  await hub.serveHub();
  const ledger = new Ledger(openSqlite(`${hub.stateDir}/ledger.sqlite`, { holdsLock: false }));
  const tokens = range(MACHINES).map((n) => `token-${n}`);
  await ledger.write(async ({ machines }) => {
    for (const token of tokens) await machines.add({ name: `machine-${token}`, createdAt: Date.now() }, token);
  });
  await ledger.close();
  return tokens;
}

/** Times one allowed command from each machine in turn, with all its exchanges, on a new connection as a hook has. */
function asker(hub: HubSandbox, tokens: string[]) {
  return (n: number) =>
    timeMs(async () => {
      const address = { url: hub.url, ca: hub.certificate.cert, token: tokens[n % tokens.length] };
      const request = { command: COMMANDS[n % COMMANDS.length], cwd: hub.project, path: hub.env.PATH };
      const { status } = await new SaysoClient({ ...address, stateDir: `${hub.root}/none` }).ask(request);
      if (status !== "allowed") throw new Error(`an allowed command was ${status}`);
    });
}

const percentile99 = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.99)];

export async function fleet(): Promise<Figure[]> {
  const [idle, busy] = [new HubSandbox(), new HubSandbox()];
  try {
    const [askIdle, tokens] = [asker(idle, await startHub(idle)), await startHub(busy)];
    const askBusy = asker(busy, tokens);
    const setting = { url: busy.url, ca: busy.certificate.cert, cwd: busy.project, tokens, each: WAITING_ON_EACH };
    const waiters = busy.spawn(process.execPath, [
      "--input-type=module",
      "-e",
      WAITERS,
      CLIENT,
      JSON.stringify(setting),
    ]);
    await waitFor(() => waiters.exited || waiters.stdout.includes("all wait"), 600_000);
    for (const n of range(1000)) await Promise.all([askIdle(n), askBusy(n)]);

    const [onIdle, onBusy, memory] = [[], [], []];
    for (let n = 0, endAt = Date.now() + MEASURED_MS; Date.now() < endAt; n++) {
      onIdle.push(await askIdle(n));
      onBusy.push(await askBusy(n));
      if (n % 100 === 0) memory.push(residentMb(busy));
      await sleep(10);
    }
    const waiting = (await busy.pending()).length;
    if (waiters.exited || waiting !== MACHINES * WAITING_ON_EACH) throw new Error(`${waiting} wait: ${waiters.output}`);
    const load = "200 machines with 2,000 waiting requests";
    return [
      {
        name: `${load}: an allowed command, 99th percentile`,
        unit: "ms",
        value: percentile99(onBusy),
        baseline: { name: "an idle hub", value: percentile99(onIdle) },
        target: { atMost: 3 },
      },
      { name: `${load}: the most memory seen`, unit: "MB", value: Math.max(...memory) },
    ];
  } finally {
    await Promise.all([idle.close(), busy.close()]);
  }
}
