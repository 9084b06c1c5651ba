import { readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { test } from "../support/fixtures.js";
import { needs } from "../support/needs.js";
import { onTerminal } from "../support/terminal.js";
import { npmEnv, run } from "./npm.js";

const COMMANDS = [...readFileSync("README.md", "utf8").matchAll(/```sh\n(.*?)\n```/gs)].flatMap(([, block]) =>
  block.split("\n"),
);

test("the README's commands work as written, in order, on a fresh clone", {
  ...needs("script"),
  timeout: 900_000,
}, async ({ box, onTestFinished }) => {
  const clone = join(box.root, "clone");
  run(".", "git", "clone", "--quiet", resolve("."), clone);
  const terminal = (command) => {
    const opened = onTerminal(command, box.env);
    onTestFinished(() => void opened.child.kill());
    return opened;
  };

  const npm = async (command) => {
    // `npm link` puts sayso in the sandbox's bin, which is on its PATH.
    const env = { ...npmEnv, npm_config_prefix: box.root, npm_config_prefer_offline: "true", NO_COLOR: "1" };
    const { status, stdout, stderr } = await box.spawn("bash", ["-c", command], { cwd: clone, env }).done;
    expect(status, stderr).toBe(0);
    if (command.includes("demo")) expect(stdout).toMatch(/Allowed always.*Denied/s);
    return stdout;
  };
  const ways = {
    // One file that needs the build and one that does not show that it starts. The rest would only repeat `npm test`.
    "npm ci && npm test": async (command) =>
      expect(await npm(`${command} -- test/cli/run.test.ts test/judge/cases.test.ts`)).toMatch(/Test Files +2 passed/),
    "sayso init": async (command) => {
      // A service manager that refuses, so that the machine's own is never asked.
      box.program("systemctl", "exit 1").program("launchctl", "exit 1");
      const init = terminal(command);
      await init.see(/Where should cards go/);
      init.type("\x1b[A\r"); // up, which wraps round to the browser
      await init.see(/Add the starter rules/);
      init.type("\r");
      const [last] = await init.see(/Which agents|Done\./);
      if (last === "Which agents") init.type("\r");
      expect(await init.done, init.screen()).toBe(0);
    },
    "sayso serve": (command) => terminal(command).see(/Console: http.*ready/s),
    "sayso run -c 'touch /tmp/sayso-hello'": async (command) => {
      const waiting = box.spawn("bash", ["-c", command]);
      await box.decide((await box.firstPending()).id, "allow-once");
      expect(await waiting.done).toMatchObject({ status: 0 });
      rmSync("/tmp/sayso-hello");
    },
  };
  const plain = async (command) => {
    expect(await box.spawn("bash", ["-c", command]).done, command).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/\w/),
    });
  };

  expect(COMMANDS).toEqual(expect.arrayContaining(Object.keys(ways)));
  for (const command of COMMANDS) await (ways[command] ?? (command.startsWith("npm ") ? npm : plain))(command);
});
