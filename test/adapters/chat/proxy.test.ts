import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { say } from "../../../src/model/message.js";
import { channelWithCard } from "./bare-channel.js";
import { PLATFORMS } from "./platforms.js";

const tunnels = [];
const proxy = createServer().on("connect", (request, client) => {
  const port = request.url.split(":").at(-1);
  tunnels.push(port);
  const upstream = connect(Number(port), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
  for (const [from, to] of [
    [client, upstream],
    [upstream, client],
  ]) {
    from.on("error", () => to.destroy()).pipe(to);
  }
});

beforeAll(async () => {
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, `http://127.0.0.1:${proxy.address().port}`);
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
});
afterAll(() => void proxy.close());

describe.each(PLATFORMS)("$name with a proxy in the environment", (platform) => {
  // 0.0.0.0 is not named as loopback, yet reaches nothing but this machine.
  test.each([
    ["0.0.0.0", true],
    ["127.0.0.1", false],
  ])("calls to %s use it: %s", async (host, expected) => {
    const elsewhere = (rig) => ({ apiUrl: rig.apiUrl.replace("127.0.0.1", host) });
    const { rig, channel, place, card } = await channelWithCard(platform, {}, elsewhere);
    await channel.post(place, { ...say("Whole"), file: { name: "command.txt", text: "ls" } }, "file");
    expect(await rig.click(card, 0, rig.users.alice)).toMatchObject({ acked: true });
    expect(rig.messages[1].files).toMatchObject([{ content: "ls" }]);
    expect(tunnels.includes(new URL(rig.apiUrl).port)).toBe(expected);
  });
});
