import { appendFileSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { test as base, describe, expect, onTestFinished } from "vitest";
import { quoteWords } from "../../src/base/quote.js";
import { startProxy } from "../rigs/forward-proxy.js";
import { makeCertificate } from "../support/certificate.js";
import { HubSandbox } from "../support/hub.js";
import { ROOT } from "../support/needs.js";
import { waitFor } from "../support/wait.js";
import { allowing, answerCard, BEYOND_PROXY, serveWith, site } from "./servers.js";
import { ConfiningBox, confines, test, USERS } from "./stage.js";

const textOf = (request) => JSON.stringify(request);

describe.for(USERS)("a host, for $user", ({ test, needed }) => {
  const options = confines("curl", ...needed);

  test("is one card for many connections, and allowed once for that command alone", options, async ({ box }) => {
    const [{ url, endpoint }] = await Promise.all([site(), serveWith(box)]);
    const running = box.wrap(`for n in 1 2 3; do curl -sS ${url} & curl -sSp ${url} & done; wait; curl -sS ${url}`);
    const first = await answerCard(box, "allow-once");
    expect(first.command).toBe(`connect ${endpoint}`);
    expect(await running.done).toMatchObject({ status: 0, stdout: "hello\n".repeat(7), stderr: "" });

    const next = box.wrap(`curl -sS ${url}`);
    expect((await answerCard(box, "allow-always")).id).not.toBe(first.id);
    expect((await next.done).stdout).toBe("hello\n");
    expect(box.allowlist()).toMatchObject([{ host: endpoint }]);
  });

  test("that is denied is never contacted, and the model reads why", options, async ({ box }) => {
    const [denied, forbidden] = [await site(), await site()];
    await serveWith(box, { denylist: [{ host: forbidden.endpoint, reason: "not that one" }] });
    const direct = `curl -s --noproxy '*' ${denied.url}`;
    const running = box.wrap(`${direct}; curl -s ${forbidden.url}; curl -sp ${denied.url}`);
    const { id } = await answerCard(box, "deny", { reason: "use the mirror" });
    const { stdout, stderr } = await running.done;
    expect(stdout).toMatch(/^sayso: The connection to .* was refused: a deny rule .*not that one/);
    expect(stderr).toContain(
      `The connection to ${denied.endpoint} was refused: request ${id} was denied (use the mirror).`,
    );
    expect(stderr).not.toContain("SAYSO_UNCONFINED");
    expect([denied.connections, forbidden.connections]).toEqual([0, 0]);
  });
});

describe("the proxy", confines("curl"), () => {
  test("leaves a card up when its command gives up, and a retry collects the answer", async ({ box }) => {
    const [{ url }] = await Promise.all([site(), serveWith(box)]);
    const first = box.wrap(`curl -sp ${url} & until [ -e give-up ]; do sleep 0.05; done; kill $!; wait; exit 1`);
    const { id } = await box.firstPending();
    box.put("give-up");
    const { stderr } = await first.done;
    expect(stderr).toContain(`request ${id} is waiting for a person's decision. Repeat the same command`);
    expect(stderr).not.toContain("SAYSO_UNCONFINED");
    await box.decide(id, "allow-once");
    box.put("sub/file");
    expect((await box.confined(`curl -sS ${url}`, { cwd: join(box.project, "sub") })).stdout).toBe("hello\n");
  });

  test("makes no connection during a pause, and asks about it afterwards", async ({ box }) => {
    const [server] = await Promise.all([site(), serveWith(box)]);
    await box.call("operator", "POST", "/v1/sessions/all/pause", {});
    const running = box.wrap(`curl -sp -m 2 ${server.url}; touch gave-up; curl -sS ${server.url}`);
    await waitFor(() => box.read("gave-up") !== undefined);
    expect([server.connections, await box.pending()]).toEqual([0, []]);
    await box.call("operator", "POST", "/v1/sessions/all/continue", {});
    await answerCard(box, "allow-once");
    expect(await running.done).toMatchObject({ status: 0, stdout: "hello\n" });
  });

  test("holds a connection across a restart of the daemon", async ({ box }) => {
    const [{ url }, daemon] = await Promise.all([site(), serveWith(box)]);
    const running = box.wrap(`curl -sS ${url}`);
    await box.firstPending();
    await daemon.kill();
    await box.serve();
    await answerCard(box, "allow-once");
    expect(await running.done).toMatchObject({ status: 0, stdout: "hello\n", stderr: "" });
  });

  test("names the command that connects, also for a job, and tells the next command what befell that", async ({
    box,
  }) => {
    const [{ url }] = await Promise.all([site(), serveWith(box)]);
    await box.confined(`(until [ -e go ]; do sleep 0.05; done; curl -s ${url} >got) >/dev/null 2>&1 & # the job`);
    const other = box.wrap("touch go; until [ -s got ]; do sleep 0.05; done # the other");
    const request = await answerCard(box, "deny");
    expect(textOf(await box.request(request.id))).toContain("# the job");
    expect((await other.done).stderr).toMatch(/For what `\(until .* left running: The connection to .* was denied/);
  });

  test("stops new connections when their grant is revoked, and names the rule where nobody is asked", async ({
    box,
  }) => {
    const [{ url, endpoint }] = await Promise.all([site(), serveWith(box)]);
    const running = box.wrap(`while curl -fs ${url}; do sleep 0.1; done`);
    await answerCard(box, "allow-always");
    await running.waitForOutput(/hello/);
    box.writePolicy({ version: 1, agents: { main: { ask: "off" } } });
    expect((await running.done).stderr).toContain(`the user can allow it with: sayso rules add --host ${endpoint}`);
  });

  test("reaches nothing without a daemon, and says so", async ({ box }) => {
    const made = await site();
    const { stderr } = await box.confined(`curl -fs ${made.url}`);
    expect(stderr).toMatch(/was refused: sayso could not ask about it \(no sayso daemon is running.*Tell the user/);
    expect(made.connections).toBe(0);
  });

  test("puts up ten cards at most, and rules still answer beyond them", async ({ box }) => {
    const [allowed, ...others] = await Promise.all(Array.from({ length: 12 }, () => site()));
    await serveWith(box, allowing(allowed.endpoint));
    const flood = others.map(({ url }) => `curl -s ${url} &`).join(" ");
    const { stdout } = await box.confined(`${flood} wait -n; curl -s ${allowed.url}; kill $(jobs -p)`);
    expect(stdout).toMatch(/10 other hosts are waiting for a person already\.\nhello\n$/);
    expect(await box.pending()).toHaveLength(10);
  });

  test("answers requests that make no sense, and goes on", async ({ box }) => {
    const [{ url, endpoint }] = await Promise.all([site(), serveWith(box, allowing(BEYOND_PROXY))]);
    const lines = ["nonsense", "GET / HTTP/1.1", "CONNECT a..b:1 HTTP/1.1", `GET http://%ff@${endpoint}/ HTTP/1.1`];
    const script = `for line in ${quoteWords(lines)}; do exec 3<>/dev/tcp/127.0.0.1/\${http_proxy##*:}
      printf '%s\\r\\nHost: x\\r\\n\\r\\n' "$line" >&3; read -r _ status _ <&3; echo $status; done; curl -sS ${url}`;
    expect((await box.confined(script)).stdout).toBe("400\n400\n400\n200\nhello\n");
  });

  test("serves git and npm", confines("git"), async ({ box }) => {
    await box.outside(`git init -q source && git -C source -c user.name=a -c user.email=a@a commit -qm first --allow-empty
      git -C source update-server-info`);
    const { url, endpoint } = await site(BEYOND_PROXY, ({ url = "" }, response) => {
      if (url === "/left")
        return response.end(
          '{"name":"left","dist-tags":{"latest":"1.2.3"},"versions":{"1.2.3":{"name":"left","version":"1.2.3"}}}',
        );
      try {
        return response.end(readFileSync(join(box.project, "source/.git", url.replace(/\?.*/, ""))));
      } catch {
        return response.writeHead(404).end();
      }
    });
    await serveWith(box, allowing(endpoint));
    const npm = `npm view left version --no-update-notifier --registry ${url}`;
    const { stdout } = await box.confined(`git ls-remote ${url} HEAD | cut -f2; ${npm}`);
    expect(stdout).toBe("HEAD\n1.2.3\n");
  });

  test("asks a hub, whose port and token no command gets", confines("openssl"), async ({ box }) => {
    const hub = new HubSandbox();
    onTestFinished(() => hub.close());
    const [{ url }] = await Promise.all([
      site(),
      hub.writePolicy({ agents: { main: allowing("localhost:*") } }).serveHub(),
    ]);
    const ticket = { hub: { url: hub.url, token: await hub.addToken("laptop"), ca: hub.certificate.cert } };
    const running = box.wrap(`curl -sS ${url}; curl -sk ${hub.url}/v1/health`, { ticket });
    const request = await hub.firstPending();
    expect(request.machine).toBe("laptop");
    await hub.decide(request.id, "allow-once");
    const { stdout, stderr } = await running.done;
    expect(stdout).toBe("hello\n");
    expect(stderr).toContain(`localhost:${hub.port} was refused: that port is sayso's own`);
  });

  test("reaches a hub through each requester's proxy, whose password no command gets", confines(), async ({ box }) => {
    const hub = new HubSandbox();
    onTestFinished(() => hub.close());
    Object.assign(hub.certificate, makeCertificate(hub.root, "named", "DNS:hub.corp.test"));
    await hub.writePolicy({ agents: { main: allowing("localhost:*") } }).serveHub();
    const given = {
      url: `https://hub.corp.test:${hub.port}`,
      token: await hub.addToken("laptop"),
      ca: hub.certificate.cert,
    };
    for (const login of ["ana:hunter1", "ana:hunter2"]) {
      const [{ url }, proxy] = await Promise.all([site(), startProxy({ login })]);
      const ticket = { hub: given, proxy: { url: `${login}@${proxy.address}` } };
      const running = box.wrap(`curl -sS ${url}; env`, { ticket });
      await hub.decide((await hub.firstPending()).id, "allow-once");
      const { stdout } = await running.done;
      expect(stdout).toMatch(/^hello\n/);
      expect(stdout).not.toContain("hunter");
      expect(proxy.targets).toContain(`hub.corp.test:${hub.port}`);
    }
  });
});

/** Its processes know only the names in its own hosts file, and ask no name server. */
class NamingBox extends ConfiningBox {
  readonly hostsFile = this.put(join(this.root, "hosts"), "127.0.0.1 localhost\n");
  private readonly switchFile = this.put(join(this.root, "nsswitch.conf"), "passwd: files\nhosts: files\n");

  override spawn(program: string, args: string[], options?) {
    const script = `mount --bind "$1" /etc/hosts && mount --bind "$2" /etc/nsswitch.conf && shift 2 && exec "$@"`;
    const words = [this.hostsFile, this.switchFile, program, ...args];
    return super.spawn("unshare", ["--mount", "sh", "-c", script, "sh", ...words], options);
  }

  name(name: string) {
    appendFileSync(this.hostsFile, `${BEYOND_PROXY} ${name}\n`);
  }
}

function namingBox() {
  const box = new NamingBox();
  onTestFinished(() => box.close());
  return box;
}

describe("a name", confines("curl", ROOT), () => {
  base("is looked up only once it is allowed, and a failed lookup is told", async () => {
    const box = namingBox();
    const [{ port }] = await Promise.all([site(), serveWith(box, allowing("*", "gone.test"))]);
    const running = box.wrap(`curl -sS http://late.test:${port}/; curl -sp http://gone.test/`);
    await box.firstPending();
    box.name("late.test");
    await answerCard(box, "allow-once");
    const { stdout, stderr } = await running.done;
    expect(stdout).toBe("hello\n");
    expect(stderr).toContain("gone.test:80 was refused: it is allowed, but its name could not be looked up");
  });

  base("that leads to this machine needs a rule of its own, or a person", async () => {
    const box = namingBox();
    const [made] = await Promise.all([site(), serveWith(box, allowing("*.wild.test", "exact.test"))]);
    box.name("a.wild.test exact.test");
    const running = box.wrap(`curl -fs http://a.wild.test:${made.port}/`);
    const { id } = await answerCard(box, "deny");
    expect(textOf(await box.request(id))).toContain("on this machine");
    expect([(await running.done).status, made.connections]).toEqual([22, 0]);
    expect((await box.confined(`curl -sSp http://exact.test:${made.port}/`)).stdout).toBe("hello\n");
  });

  base("goes through the user's own proxy, unless NO_PROXY says otherwise", async () => {
    const box = namingBox();
    const [direct] = await Promise.all([site(), serveWith(box, allowing("*.far.test", "near.test", "localhost:*"))]);
    const seen: string[] = [];
    const upstream = await site("127.0.0.1", ({ url, headers }, response) =>
      response.end(`${url} ${headers["proxy-authorization"]}\n`),
    );
    upstream.server.on("connect", ({ url = "" }, socket) => {
      seen.push(url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(direct.port, BEYOND_PROXY)).pipe(socket);
    });
    box.name("near.test");
    const proxy = `http://me:pw@${upstream.endpoint}`;
    const env = { http_proxy: proxy, HTTPS_PROXY: proxy, NO_PROXY: "10.0.0.0/8, .near.test" };
    const script = `curl -sS http://a.far.test/; curl -sSp http://B.far.test/; curl -sS http://near.test:${direct.port}/
      env | grep -c me:pw; curl -sp -x ${upstream.endpoint} http://other.test/`;
    const running = box.wrap(script, { env });
    expect((await answerCard(box, "deny")).command).toBe("connect other.test:80");
    expect((await running.done).stdout).toBe("http://a.far.test/ Basic bWU6cHc=\nhello\nhello\n0\n");
    expect(seen).toEqual(["b.far.test:80"]);
  });
});
