import { once } from "node:events";
import { readFileSync, readlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect } from "vitest";
import { identify } from "../../src/base/process.js";
import { freePort } from "../support/hub.js";
import { waitFor } from "../support/wait.js";
import { allowing, answerCard, listen, serveWith, site } from "./servers.js";
import { type ConfiningBox, confines, test, USERS } from "./stage.js";

const HAS_IPV6 = { what: "IPv6", isMet: !!networkInterfaces().lo?.some(({ address }) => address === "::1") };

/** Greets first, and answers only when the client has finished sending. */
const COUNTER = `require("net").createServer({ allowHalfOpen: true }, (socket) => {
  let bytes = 0;
  socket.on("error", () => {}).on("data", (data) => (bytes += data.length)).on("end", () => socket.end(\`\${bytes}\`));
  socket.write("got ");
})`;
const WEB = `require("http").createServer((_request, response) => response.end("dev\\n"))`;

function startServer(box: ConfiningBox, server: string, port: number, host = "127.0.0.1", options = {}) {
  box.put("server.cjs", `${server}.listen(${port}, "${host}", () => console.log("up"))`);
  return box.confined("rm -f log; node server.cjs >log 2>&1 & until [ -s log ]; do sleep 0.02; done; cat log", options);
}

const send = (host: string, port: number, bytes: number) =>
  text(connect({ host, port, allowHalfOpen: true }).end(Buffer.alloc(bytes)));

const isFree = (port: number) =>
  new Promise<boolean>((resolve) => {
    const server = createServer().on("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });

/** How many processes the keeper has started and not ended. */
function helpersOf(box: ConfiningBox) {
  const keeper = readlinkSync(join(box.stateDir, "confine/keeper")).split("/")[2];
  const pids = readFileSync(`/proc/${keeper}/task/${keeper}/children`, "utf8").match(/\d+/g) ?? [];
  return pids.length;
}

describe.for(USERS)("ports, for $user", ({ test, needed }) => {
  const options = confines("curl", "lsof", ...needed);

  test("the host reaches a dev server, which the next command calls, finds and ends", options, async ({ box }) => {
    const [port, daemon] = await Promise.all([freePort(), serveWith(box)]);
    expect(await startServer(box, WEB, port, "0.0.0.0")).toMatchObject({ stdout: "up\n", stderr: "" });
    await daemon.kill();
    expect(await (await fetch(`http://127.0.0.1:${port}/`)).text()).toBe("dev\n");
    await expect(send("127.0.0.2", port, 0)).rejects.toThrow(/ECONNREFUSED/);
    const script = `curl -sS localhost:${port}; curl -sS --noproxy '' localhost:${port}
      lsof -ti :${port} | wc -l; kill $(lsof -ti :${port})`;
    expect(await box.confined(script)).toMatchObject({ status: 0, stdout: "dev\ndev\n1\n" });
    await waitFor(() => isFree(port));
    // Only the first process of the session's namespaces is left.
    await waitFor(() => helpersOf(box) === 1);
    expect((await startServer(box, WEB, port)).stdout).toBe("up\n");
  });

  test(
    "a database on the host is reached after one card, for that port alone",
    confines("redis-server", ...needed),
    async ({ box }) => {
      const [port, other] = await Promise.all([freePort(), site("127.0.0.1"), serveWith(box)]);
      await box.confined("true");
      await box
        .spawn("redis-server", ["--port", `${port}`, "--bind", "127.0.0.1", "--save", ""])
        .waitForOutput(/Ready to accept/);
      // Other tests close ports meanwhile, so the host's counts may not show the new one. A failure makes the keeper look.
      await box.confined("false");
      const running = box.wrap(
        `redis-cli -p ${port} ping; redis-cli -h localhost -p ${port} ping; curl -s ${other.url}`,
      );
      const { id } = await answerCard(box, "allow-always");
      expect(JSON.stringify(await box.request(id))).toContain(`localhost:${port} (redis-server on this machine)`);
      expect((await answerCard(box, "deny")).command).toBe(`connect localhost:${other.port}`);
      const { stdout, stderr } = await running.done;
      expect([stdout, other.connections]).toEqual(["PONG\nPONG\n", 0]);
      expect(stderr).toContain(`The connection to localhost:${other.port} was refused`);
    },
  );
});

describe("ports", confines("curl"), () => {
  test("going out carry both directions to their ends, on both addresses", confines(HAS_IPV6), async ({ box }) => {
    const port = await freePort();
    await startServer(box, COUNTER, port, "::1");
    const sizes = [0, 1, 5_000_000, ...Array(20).fill(1000)];
    const answers = await Promise.all(sizes.map((bytes, index) => send(index % 2 ? "::1" : "127.0.0.1", port, bytes)));
    expect(answers).toEqual(sizes.map((bytes) => `got ${bytes}`));
  });

  test("coming in do so too", async ({ box }) => {
    const port = await freePort();
    await serveWith(box, allowing(`localhost:${port}`));
    await box
      .spawn("node", ["-e", `${COUNTER}.listen(${port}, "127.0.0.1", () => console.log("up"))`])
      .waitForOutput(/up/);
    const client = `require("net").connect(${port}, "127.0.0.1").end(Buffer.alloc(5e6)).pipe(process.stdout)`;
    expect((await box.confined(`node -e '${client}'`)).stdout).toBe("got 5000000");
  });

  test("are in use just while the host uses them", async ({ box }) => {
    const host = createServer();
    const port = await listen(host);
    expect((await startServer(box, `${WEB}.on("error", ({ code }) => console.log(code))`, port)).stdout).toBe(
      "EADDRINUSE\n",
    );
    await once(host.close(), "close");
    expect((await startServer(box, WEB, port)).stdout).toBe("up\n");
  });

  test("that the host has taken are told of, and no half of one is relayed", confines(HAS_IPV6), async ({ box }) => {
    const { port } = await site("::1");
    expect((await startServer(box, WEB, port)).stderr).toContain(`Port ${port} is taken on the host`);
    expect(await isFree(port)).toBe(true);
  });

  test("deliver nothing for a program that gave up before a person answered", async ({ box }) => {
    const [made] = await Promise.all([site("127.0.0.1"), serveWith(box)]);
    const first = box.wrap(`curl -s ${made.url}stale & until [ -e give-up ]; do sleep 0.05; done; kill $!; wait`);
    const { id } = await box.firstPending();
    box.put("give-up");
    expect((await first.done).stderr).toContain(`request ${id} is waiting`);
    await box.decide(id, "allow-once");
    expect([(await box.confined(`curl -sS ${made.url}`)).stdout, made.connections]).toEqual(["hello\n", 1]);
  });

  test("deliver what a program sent to an allowed port just before it ended", async ({ box }) => {
    let got = "";
    const port = await listen(createServer(async (socket) => (got = await text(socket))));
    await serveWith(box, allowing(`localhost:${port}`));
    await box.confined(`echo sent >/dev/tcp/127.0.0.1/${port}`);
    expect(await waitFor(() => got || undefined)).toBe("sent\n");
  });

  test("of sayso's own are refused, whatever rules say", async ({ box }) => {
    const port = await freePort();
    await serveWith(box.writeConfig({ metrics: { listen: `127.0.0.1:${port}` } }), allowing("localhost:*"));
    const { stdout, stderr } = await box.confined(
      `curl -s localhost:${port}/metrics; curl -fs --noproxy '' 127.1:${port}/metrics`,
    );
    expect([stdout, stderr]).toEqual(["", expect.stringContaining("that port is sayso's own")]);
  });

  test("are freed, and their connections closed, when the session ends", async ({ box }) => {
    const [port, agent] = [await freePort(), box.spawn("sleep", ["300"])];
    await startServer(box, COUNTER, port, "127.0.0.1", { ticket: { owner: identify(agent.child.pid ?? 0) } });
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    await once(socket, "data");
    await agent.kill();
    await waitFor(() => socket.destroyed && !box.isKept);
    expect(await isFree(port)).toBe(true);
  });
});
