import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { expect, onTestFinished, test } from "vitest";
import { quoteWords } from "../../src/base/quote.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { freePort } from "../support/hub.js";
import { needs } from "../support/needs.js";
import { RemoteMachine } from "../support/remote-machine.js";
import { SAYSO, Sandbox } from "../support/sandbox.js";

const PAGE = readFileSync("docs/reference/hub.md", "utf8");

/** Stands in for `docker run`: the container's command gets only the variables that are passed, and no home. */
const DOCKER = `variables=""
while [ "$1" != agent-image ]; do
  case "$1 $2" in
    "-e "*=*) variables="$variables $2" ;;
    "-e "*) variables="$variables $2=$(printenv "$2")" ;;
    "-v "*) source=\${2%%:*}; target=\${2#*:}; variables=$(echo "$variables" | sed "s|=\${target%:ro}|=$source|") ;;
  esac
  shift
done
shift
cd / && exec env -i HOME=/nonexistent PATH="$PATH" $variables "$@"`;

test(
  "the page's commands take a team from nothing to a laptop, a CI runner and a container",
  needs("openssl"),
  async () => {
    const [hub, laptop, runner, container] = [
      new Sandbox(),
      new RemoteMachine(),
      new RemoteMachine(),
      new RemoteMachine(),
    ];
    onTestFinished(async () => void (await Promise.all([hub, laptop, runner, container].map((box) => box.close()))));
    const port = await freePort();
    const page = PAGE.replaceAll("DNS:hub.example.com", "IP:127.0.0.1")
      .replaceAll(/hub\.example\.com|0\.0\.0\.0/g, "127.0.0.1")
      .replaceAll("7298", String(port));
    const blocks = (heading: string, language = "sh") => {
      const section = page.split("\n## ").find((text) => text.startsWith(heading));
      return [...section.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\\n\`\`\``, "gs"))].map(([, block]) => block);
    };
    for (const box of [hub, laptop, runner, container])
      box.program("sayso", `exec ${quoteWords([process.execPath, SAYSO])} "$@"`);
    const run = async (box: Sandbox, script: string, options = {}) => {
      const { status, stdout, stderr } = await box.spawn("bash", ["-ec", script], options).done;
      expect(status, stdout + stderr).toBe(0);
      return stdout;
    };
    const allowing = async (running: Promise<string>) => {
      const allow = async () => hub.decide((await hub.firstPending()).id, "allow-once");
      return (await Promise.all([running, allow()]))[0];
    };

    const chat = await startTelegram();
    onTestFinished(() => chat.close());
    const channels = { telegram: { token: chat.token, apiUrl: chat.apiUrl, approvers: ["ana"] } };
    hub.writeConfig({ ...parse(blocks("The hub", "jsonc")[0].replace("123456789", chat.users.alice)), channels });
    const [certificate, setUp] = blocks("The hub");
    await run(hub, certificate);
    expect(setUp).toMatch(/^sayso serve\n/);
    await hub.serve();
    const printed = await run(hub, setUp.replace("sayso serve\n", ""));
    const [ciToken, containerToken] = [...printed.matchAll(/again:\s+(\S+)/g)].map(([, token]) => token);
    for (const box of [laptop, runner, container])
      copyFileSync(join(hub.stateDir, "hub.crt"), join(box.project, "hub.crt"));

    const onLaptop = laptop.program("claude").spawn("bash", ["-ec", blocks("A laptop")[0]]);
    const [line] = await onLaptop.waitForOutput(/\/approve join \S+(?=\n)/);
    await chat.say(line, chat.users.alice, chat.dmOf(chat.users.alice));
    expect((await onLaptop.done).stdout).toMatch(/as ana\.laptop.*^ask.*owned by ana.*All is well/ms);

    writeFileSync(join(runner.project, "release.sh"), "#!/bin/sh\necho released\n", { mode: 0o755 });
    const onRunner = await allowing(run(runner, blocks("A CI runner").join("\n"), { env: { CI_SECRET: ciToken } }));
    expect(onRunner).toMatch(/^released\nJoined .* as jenkins.*installed sayso/s);

    const env = { SAYSO_URL: `https://127.0.0.1:${port}`, SAYSO_TOKEN: containerToken };
    const inContainer = await allowing(run(container.program("docker", DOCKER), blocks("A container")[0], { env }));
    expect(inContainer).toMatch(/Linux|Darwin/);
    const decided = (await hub.audit()).filter(({ event }) => event === "decision");
    expect(decided.map(({ machine }) => machine)).toEqual(["jenkins", "sandbox"]);
  },
);
