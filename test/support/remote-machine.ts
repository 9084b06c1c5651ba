// A hub and one machine that are as far apart as this system allows: as root, the machine has a user and mount, pid and
// network namespaces of its own, and the hub sees none of its files. Elsewhere they share the plain user.
import { execFileSync, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { Relay } from "../rigs/relay.js";
import { makeCertificate } from "./certificate.js";
import { freePort, HubSandbox } from "./hub.js";
import { ROOT, works } from "./needs.js";
import { SAYSO, Sandbox } from "./sandbox.js";

const NOBODY = "65534";
const AS_NOBODY = ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"];
const UNSHARE = ["unshare", "--mount", "--pid", "--net", "--fork", "--kill-child", "--mount-proc"];
const SYSTEM = { env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" } };

const system = (...[program, ...args]: string[]) => execFileSync(program, args, SYSTEM);
const pathOf = (program: string) => system("sh", "-c", 'command -v "$0"', program).toString().trim();

const hasOtherUser = works([...AS_NOBODY, process.execPath, "-e", "fs.accessSync(process.argv[1])", SAYSO]);
const hasNamespaces =
  ["nsenter", "mount"].every((program) => works([program, "--version"])) &&
  works([...UNSHARE, "ip", "link", "add", "near", "type", "veth", "peer", "name", "far"]);

export const OTHER_USER = [
  ROOT,
  { what: "setpriv, and a checkout and a Node that others can read", isMet: hasOtherUser },
];
export const NAMESPACES = [
  ROOT,
  { what: "unshare, nsenter, mount, ip, and the right to use them", isMet: hasNamespaces },
];

/** The processes that run in a sandbox's home and whose command line holds `word`. It needs /proc. */
export function processesOf({ home }: Sandbox, word = "") {
  return readdirSync("/proc").flatMap((name) => {
    try {
      const [environment, commandLine] = ["environ", "cmdline"].map((file) =>
        readFileSync(`/proc/${name}/${file}`, "utf8"),
      );
      const isOwn = /^\d+$/.test(name) && environment.split("\0").includes(`HOME=${home}`);
      return isOwn && commandLine.includes(word) ? [{ pid: Number(name), commandLine }] : [];
    } catch {
      return [];
    }
  });
}

/** Background processes outlast their hub, so a test must end those that its machine started. */
export function endProcessesOf(box: Sandbox, word?: string) {
  for (const { pid } of processesOf(box, word)) spawnSync("/bin/sh", ["-c", `kill -9 ${pid}`]);
}

export class RemoteMachine extends Sandbox {
  /** This test's own address, as the machine sees it. */
  gateway = "127.0.0.1";
  override reusesProcesses = false;
  private enter: string[] = [];
  private readonly servers: Server[] = [];

  async boot() {
    if (!hasNamespaces) return;
    const init = super.spawn(pathOf("unshare"), [
      ...UNSHARE.slice(1),
      "/bin/sh",
      "-c",
      "echo up; exec /bin/sleep 3600",
    ]);
    await init.waitForOutput(/up/);
    const pid = readFileSync(`/proc/${init.child.pid}/task/${init.child.pid}/children`, "utf8").trim();
    this.enter = [pathOf("nsenter"), "--target", pid, "--mount", "--pid", "--net"];
    // This range is set aside for tests. The link goes when its namespace does.
    const network = `198.19.${randomInt(256)}`;
    const first = randomInt(64) * 4 + 1;
    const link = `sayso${pid}`;
    this.gateway = `${network}.${first}`;
    system("ip", "link", "add", link, "type", "veth", "peer", "name", "eth0", "netns", pid);
    system("sh", "-c", `ip address add ${this.gateway}/30 dev ${link} && ip link set ${link} up`);
    const inside = `ip address add ${network}.${first + 1}/30 dev eth0 && ip link set eth0 up && ip link set lo up`;
    system(...this.enter, "sh", "-c", inside);
  }

  /** Lets the machine reach a server on this test's loopback, and gives its URL from there. */
  async expose(url: string) {
    const exposed = new URL(url);
    const port = Number(exposed.port);
    const server = createServer((near) => pipeline(near, connect(port, "127.0.0.1"), near, () => {}));
    this.servers.push(server);
    await once(server.listen(0, this.gateway), "listening");
    exposed.host = `${this.gateway}:${(server.address() as AddressInfo).port}`;
    return exposed.origin;
  }

  /** The command line that runs a program on this machine. What the test has written there becomes its user's. */
  private commandFor(words: readonly string[], cwd = this.project) {
    if (hasOtherUser) works(["chown", "-Rh", `${NOBODY}:${NOBODY}`, this.root]);
    const asUser = hasOtherUser ? [pathOf("setpriv"), ...AS_NOBODY.slice(1)] : [];
    return [...this.enter, ...asUser, "/bin/sh", "-c", 'cd "$0" && exec "$@"', cwd, ...words];
  }

  override spawn(program: string, args: string[], options: Parameters<Sandbox["spawn"]>[2] = {}) {
    const [first, ...rest] = this.commandFor([program, ...args], options.cwd);
    return super.spawn(first, rest, options);
  }

  override async close() {
    for (const server of this.servers) server.close();
    endProcessesOf(this);
    await super.close();
  }
}

/** A hub, and a machine called `laptop` that has its variables. Nothing is served before `serveHub`. */
export class DistantHub extends HubSandbox {
  readonly laptop = new RemoteMachine();
  override reusesProcesses = false;
  /** The way from the machine to the hub. */
  network: Relay;

  async connect() {
    const { laptop } = this;
    await laptop.boot();
    makeCertificate(this.root, "hub", `IP:127.0.0.1,IP:${laptop.gateway}`);
    this.port = await freePort();
    this.network = await Relay.to(this.url);
    const SAYSO_CA = join(laptop.root, "hub.crt");
    copyFileSync(this.certificate.cert, SAYSO_CA);
    const SAYSO_TOKEN = await this.addToken("laptop");
    Object.assign(laptop.env, { SAYSO_URL: await laptop.expose(this.network.url), SAYSO_TOKEN, SAYSO_CA });
    return this;
  }

  override spawn(program: string, args: string[], options?: Parameters<Sandbox["spawn"]>[2]) {
    if (!hasNamespaces) return super.spawn(program, args, options);
    const hide = ["--mount", "/bin/sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', this.laptop.root];
    return super.spawn(pathOf("unshare"), [...hide, program, ...args], options);
  }

  override async close() {
    this.network.close();
    await Promise.all([super.close(), this.laptop.close()]);
  }
}
