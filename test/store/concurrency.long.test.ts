import { expect } from "vitest";
import { test } from "../support/fixtures.js";
import { range } from "../support/range.js";
import { SAYSO } from "../support/sandbox.js";

const READER = `
  const { readFileSync, existsSync } = require("node:fs");
  let reads = 0;
  for (const pause = new Int32Array(new SharedArrayBuffer(4)); !existsSync("stop"); Atomics.wait(pause, 0, 0, 1), reads++) {
    if (!JSON.parse(readFileSync(process.argv[1], "utf8")).agents.main.allowlist.includes("ls")) throw new Error("lost ls");
  }
  console.log(reads);`;

test("200 concurrent grants, while 8 other processes change the file, lose nothing", async ({ box }) => {
  box.writePolicy({ version: 1, agents: { main: { allowlist: ["ls", ...range(8).map((n) => `doomed${n}`)] } } });
  for (const n of range(200)) box.program(`tool${n}`);
  for (const n of range(32)) box.program(`cli${n % 8}-${n >> 3}`);
  await box.serve();
  const doomed = (await box.call("operator", "GET", "/v1/rules")).body.rules.slice(1);
  const requests = await Promise.all(range(200).map((n) => box.ask(`tool${n}`, { session: `s${n % 10}` })));

  const reader = box.spawn(process.execPath, ["-e", READER, box.policyFile]);
  const script =
    'for i in 0 1 2 3; do "$1" "$2" rules add "cli$3-$i" || exit; [ $i != 1 ] || "$1" "$2" rules remove "$4" || exit; done';
  const writers = range(8).map((n) =>
    box.spawn("bash", ["-c", script, "-", process.execPath, SAYSO, String(n), doomed[n].id]),
  );
  await Promise.race(writers.map((writer) => writer.waitForOutput(/Added/)));
  const decisions = requests.map(async ({ id }, n) => {
    // In waves, so that the daemon's writes fall among the others'.
    await writers[n % 8].waitForOutput(n < 100 ? /Added/ : /Removed/);
    return [(await box.decide(id, "allow-always")).status, (await box.ask("ls")).status];
  });

  expect(await Promise.all(decisions)).toEqual(range(200).map(() => [200, "allowed"]));
  expect(
    (await Promise.all(writers.map((writer) => writer.done))).map(({ status, stderr }) => [status, stderr]),
  ).toEqual(range(8).map(() => [0, ""]));
  await box.spawn("touch", ["stop"]).done;
  expect(await reader.done).toMatchObject({ status: 0, stdout: expect.stringMatching(/^[1-9]\d+/) });

  const expected = [
    "ls",
    ...range(200).map((n) => `${box.bin}/tool${n}`),
    ...range(32).map((n) => `cli${n % 8}-${n >> 3}`),
  ];
  expect(
    box
      .allowlist()
      .map((rule) => rule.pattern ?? rule)
      .sort(),
  ).toEqual(expected.sort());
  const changes = (await box.audit()).filter(({ event, why }) => event === "rule" && /cli\d|doomed/.test(why));
  expect(changes.filter(({ who }) => /\(cli\)/.test(who))).toHaveLength(32 + 8);
});
