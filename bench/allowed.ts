import { join } from "node:path";
import type { Sandbox } from "../test/support/sandbox.js";
import { flood } from "./connection.js";
import { type Figure, inSandbox, inTurns, timeMs } from "./figure.js";

export const COMMANDS = [
  "git status -s",
  "ls -la src",
  "grep -rn needle src | head -n 20",
  "npm test 2>&1 | tail -n 20",
];

const BARE_SERVER = `require("node:http").createServer((request, response) => {
  request.resume().on("end", () => response.end('{"status":"allowed"}'));
}).listen(process.argv[1], () => console.log("ready"))`;

export function allowEverydayCommands(box: Sandbox) {
  return box
    .program("git")
    .program("npm")
    .writePolicy({ agents: { main: { allowlist: ["git status *", "ls", "grep", "npm test"] } } });
}

let calls = 0;

/** Allowed requests as a hook sends them, each with a callId of its own. */
export function sendAllowed(box: Sandbox, count: number, width = 16, socketPath = join(box.stateDir, "agent.sock")) {
  return flood(socketPath, width, count, (over, n) => {
    const request = {
      command: COMMANDS[n % COMMANDS.length],
      cwd: box.project,
      path: box.env.PATH,
      session: "s",
      callId: `c${calls++}`,
    };
    return over.send("POST", "/v1/requests", request, '"allowed"');
  });
}

const throughputOver = (width: number) =>
  inSandbox(async (box): Promise<Figure> => {
    const [rounds, count] = [7, 10_000];
    await allowEverydayCommands(box).serve();
    const bareSocket = join(box.root, "bare.sock");
    await box.spawn(process.execPath, ["-e", BARE_SERVER, bareSocket]).waitForOutput(/ready/);
    const rate = async (count: number, socket?: string) =>
      (count * 1000) / (await timeMs(() => sendAllowed(box, count, width, socket)));
    const [value, bare] = await inTurns(
      rounds,
      () => rate(count),
      () => rate(count * 4, bareSocket),
    );
    await box.daemon?.kill("SIGTERM");
    const audited = (await box.audit("--outcome", "allowed")).length;
    if (audited !== rounds * count) throw new Error(`only ${audited} of ${rounds * count} requests were audited`);
    const baseline = { name: "a bare node:http server", value: bare };
    const name = `allowed requests, audited, over ${width} connection${width > 1 ? "s" : ""}`;
    return { name, unit: "a second", value, baseline };
  });

export const throughput = async () => [await throughputOver(1), await throughputOver(4), await throughputOver(16)];
