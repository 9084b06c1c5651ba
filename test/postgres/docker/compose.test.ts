import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { makeCertificate } from "../../support/certificate.js";
import { freePort } from "../../support/hub.js";
import { waitFor } from "../../support/wait.js";
import { test } from "../fixtures.js";
import { build, type Image } from "./image.js";

const compose = parse(readFileSync("compose.yaml", "utf8"), { merge: true });

/** A service's variables, with those of the user's shell filled in as Compose does. */
function environmentOf(service, shell: Record<string, string>) {
  const fill = (_: string, name: string, how: string, text: string) => {
    if (!shell[name] && how === "?") throw new Error(`${name}: ${text}`);
    return shell[name] || text;
  };
  const entries = Object.entries<string>(service.environment);
  return Object.fromEntries(entries.map(([name, value]) => [name, value.replace(/\$\{(\w+):([?-])(.*)}/, fill)]));
}

/** Starts a hub's service. Each port that it listens on becomes a free one on loopback. */
async function startService(service, container: Image, shell, databasePort: number) {
  const ports = { 7298: await freePort(), 9298: await freePort() };
  for (const name of service.secrets) container.write(`/run/secrets/${name}`, shell[compose.secrets[name].environment]);
  for (const [from, to] of service.volumes.map((volume) => volume.split(":"))) {
    for (const name of readdirSync(from)) {
      const text = readFileSync(join(from, name), "utf8");
      const onLoopback = text.replace(/0\.0\.0\.0:(\d+)/g, (_, port) => `127.0.0.1:${ports[port]}`);
      container.write(join(to, name), onLoopback);
    }
  }
  const env = environmentOf(service, shell);
  env.DATABASE_URL = env.DATABASE_URL.replace("@postgres:5432/", `@127.0.0.1:${databasePort}/`);
  const daemon = container.start([...container.entrypoint, ...(service.command ?? container.cmd)], env);
  onTestFinished(async () => void (await daemon.kill()));
  await daemon.waitForOutput(/ready, in /);
  const published = service.ports.map((mapping) => mapping.split(":").at(-1));
  expect([published, container.exposed]).toEqual([["7298"], ["7298"]]);
  const exec = (...words: string[]) => container.start(words, env).done;
  return { container, daemon, exec, url: `https://127.0.0.1:${ports[7298]}`, metricsPort: ports[9298] };
}

test("the Dockerfile's steps and the compose file's services give a hub with a standby", { timeout: 900_000 }, async ({
  box,
  cluster,
}) => {
  const { cert, key } = makeCertificate(box.root);
  const [HUB_CERT, HUB_KEY] = [cert, key].map((file) => readFileSync(file, "utf8"));
  const shell = { POSTGRES_PASSWORD: "not/fit@for#a URL", HUB_CERT, HUB_KEY };
  const { postgres, ...hubServices } = compose.services;
  expect(postgres.ports).toBeUndefined();
  const { POSTGRES_USER, POSTGRES_PASSWORD, POSTGRES_DB } = environmentOf(postgres, shell);
  await cluster.query(`alter role ${POSTGRES_USER} password '${POSTGRES_PASSWORD}'`);
  await cluster.query(`create database ${POSTGRES_DB} owner ${POSTGRES_USER}`);

  chmodSync(box.root, 0o755);
  const newContainer = await build(box.root);
  const hubs = [];
  for (const [name, service] of Object.entries(hubServices)) {
    expect(service.build).toBe(".");
    hubs.push(await startService(service, await newContainer(name), shell, cluster.port));
  }
  const [active, standby] = hubs;
  const roles = [];
  for (const { container, exec, url, metricsPort } of hubs) {
    expect(container.user.uid).toBeGreaterThan(0);
    expect(statSync(container.place("/home/node/.sayso/agent.sock")).uid).toBeGreaterThan(0);
    expect((await exec(...container.healthcheck)).status).toBe(0);
    expect(await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()).toContain("sayso_");
    const health = await box.spawn(
      process.execPath,
      ["-e", "fetch(process.argv[1]).then((r) => r.text()).then(console.log)", `${url}/v1/health`],
      { env: { NODE_EXTRA_CA_CERTS: cert } },
    ).done;
    roles.push(JSON.parse(health.stdout).role);
  }
  expect(roles).toEqual(["active", "standby"]);

  expect(await standby.exec("sayso", "rules", "add", "deploy staging")).toMatchObject({ status: 0 });
  const { token } = JSON.parse((await standby.exec("sayso", "machines", "add", "laptop", "--json")).stdout);
  const env = { SAYSO_URL: `${standby.url},${active.url}`, SAYSO_TOKEN: token, SAYSO_CA: cert };
  const deploy = () => box.cli(["run", "-c", "deploy staging"], { env });
  box.program("deploy", "echo deployed");
  expect(await deploy()).toMatchObject({ status: 0, stdout: "deployed\n" });

  expect(await active.daemon.kill("SIGTERM")).toMatchObject({ status: 0 });
  await standby.daemon.waitForOutput(/now the active one/);
  expect(await deploy()).toMatchObject({ status: 0, stdout: "deployed\n" });
  await cluster.stop();
  await waitFor(async () => (await standby.exec(...standby.container.healthcheck)).status === 1);
});
