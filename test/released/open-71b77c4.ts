import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { freePort, HubSandbox } from "../support/hub.js";
import { Sandbox } from "../support/sandbox.js";
import { Fixture } from "./open.js";

const tokenOf = (machine: string) => `sayso_${machine.padEnd(43, "0")}`;

/** A vitest fixture: the hub that release 71b77c4 left on SQLite, its chat, and the laptop that had joined it. */
// biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
export async function releasedHub({}, use) {
  const [hub, laptop, rig] = [new HubSandbox(), new Sandbox(), await startTelegram(PATIENT)];
  hub.port = await freePort();
  const fixture = new Fixture("71b77c4", hub, rig, {
    ...Object.fromEntries(["laptop", "ci", "lapsed", "lost"].map((name) => [`${name}Token`, tokenOf(name)])),
    laptop: laptop.root,
    listen: `127.0.0.1:${hub.port}`,
    certificate: readFileSync(hub.certificate.cert, "utf8"),
  });
  fixture.putFiles("laptop", laptop);
  const room = new Room(hub, rig);

  await use({
    ...fixture.open(),
    fixture,
    hub,
    laptop,
    room,
    people: { ana: rig.users.alice, ben: rig.users.bob, cy: rig.users.mallory },
    async serve() {
      await hub.serve();
      await room.reaches("connected");
    },
    /** Calls the hub as a machine that still runs the release does. */
    callAs: (machine: string, method: string, path: string, body?: object) =>
      hub.callHub(tokenOf(machine), method, path, body, { "sayso-protocol": "1" }),
  });

  await Promise.all([hub.close(), laptop.close()]);
  await rig.close();
  expect([...rig.rejected, ...rig.unhandled]).toEqual([]);
}
