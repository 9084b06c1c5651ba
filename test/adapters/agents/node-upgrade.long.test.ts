import {
  copyFileSync,
  cpSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect } from "vitest";
import { openFixture } from "../../released/open.js";
import { test } from "../../support/fixtures.js";
import { SAYSO } from "../../support/sandbox.js";
import { waitFor } from "../../support/wait.js";
import { blocked, installedHook, recorded, SETTINGS } from "./recorded.js";

/** Where each version manager keeps a Node. */
const LAYOUTS = {
  nvm: (version) => `.nvm/versions/node/v${version}`,
  fnm: (version) => `Library/Application Support/fnm/node-versions/v${version}/installation`,
  volta: (version) => `.volta/tools/image/node/${version}`,
  asdf: (version) => `.asdf/installs/nodejs/${version}`,
  mise: (version) => `.local/share/mise/installs/node/${version}`,
};

/** A real Node, since it reports its own path with links resolved. */
function placeNode(prefix: string) {
  const node = join(prefix, "bin/node");
  mkdirSync(dirname(node), { recursive: true });
  try {
    linkSync(process.execPath, node);
  } catch {
    copyFileSync(process.execPath, node);
  }
  return node;
}

function upgrade(from: string, to: string) {
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}

const lineOf = (box) => installedHook(readFileSync(join(box.home, SETTINGS.gemini), "utf8"), "gemini").command;
const runHook = (box, command: string) =>
  box.spawn("/bin/sh", ["-c", lineOf(box)], {
    input: recorded("gemini", { cwd: box.project, tool_input: { command } }),
  }).done;
const troubles = async (box, subject: string) =>
  JSON.parse((await box.cli(["doctor", "--json"])).stdout).findings.filter(
    ({ level, message }) => level !== "ok" && message.includes(subject),
  );
const trouble = (level: string, message: string, remedy: string) => ({
  level,
  message: expect.stringContaining(message),
  remedy,
});

async function expectWorkingHook(box) {
  await box.writePolicy({ agents: { gemini: { allowlist: ["ls"], denylist: ["date"] } } }).serve();
  expect((await runHook(box, "ls")).status).toBe(0);
  expect(await runHook(box, "date")).toMatchObject(blocked("a deny rule matches"));
}

describe("the hook line", () => {
  test.for(Object.keys(LAYOUTS))("outlives an upgrade by %s, and blocks with no Node left", async (name, { box }) => {
    const prefix = (version) => join(box.home, LAYOUTS[name](version));
    await box.spawn(placeNode(prefix("20.19.0")), [SAYSO, "install", "gemini"]).done;
    upgrade(prefix("20.19.0"), prefix("22.1.0"));
    mkdirSync(join(prefix("8.17.0"), "bin"), { recursive: true });
    symlinkSync("/usr/bin/true", join(prefix("8.17.0"), "bin/node"));
    await expectWorkingHook(box);
    rmSync(prefix("22.1.0"), { recursive: true });
    expect(await runHook(box, "ls")).toMatchObject(blocked("Blocked by the sayso hook"));
  });

  test("names Homebrew's link to the current version", async ({ box }) => {
    const [keg, link] = [(version) => join(box.root, "Cellar/node", version), join(box.root, "opt/node")];
    mkdirSync(dirname(link));
    symlinkSync(keg("23.1.0_1"), link);
    await box.spawn(placeNode(keg("23.1.0_1")), [SAYSO, "install", "gemini"]).done;
    upgrade(keg("23.1.0_1"), keg("24.0.0"));
    rmSync(link);
    symlinkSync(keg("24.0.0"), link);
    expect(lineOf(box)).not.toContain("Cellar");
    await expectWorkingHook(box);
    expect(await troubles(box, "Gemini CLI's hook")).toEqual([]);
  });

  test("finds a sayso that moved along with Node, and doctor says to install again", async ({ box }) => {
    const prefix = (version) => join(box.home, LAYOUTS.nvm(version));
    const home = join(prefix("20.19.0"), "lib/node_modules/sayso");
    cpSync(dirname(SAYSO), join(home, "dist"), { recursive: true });
    copyFileSync(join(SAYSO, "../../package.json"), join(home, "package.json"));
    symlinkSync(join(SAYSO, "../../node_modules"), join(home, "node_modules"));
    await box.spawn(placeNode(prefix("20.19.0")), [join(home, "dist/sayso.cjs"), "install", "gemini"]).done;
    upgrade(prefix("20.19.0"), prefix("22.1.0"));
    await expectWorkingHook(box);
    const advice = trouble("warning", "has to look for a replacement", "sayso install gemini");
    expect(await troubles(box, "Gemini CLI's hook")).toMatchObject([advice, advice]);
  });

  test("is not run a second time after it has blocked", async ({ box }) => {
    await box.spawn(placeNode(join(box.home, LAYOUTS.nvm("20.19.0"))), [SAYSO, "install", "gemini"]).done;
    const { status, stderr } = await runHook(box, "ls");
    expect([status, stderr.trim().split("\n")]).toEqual([2, [expect.stringMatching(/sayso serve.*Tell the user/)]]);
  });

  test("of the first release is reported while it is pinned, and once it is broken", async ({ box }) => {
    const node = placeNode(join(box.root, "Cellar/node/23.1.0"));
    openFixture("f0d9594", box, { apiUrl: "", messages: [] }, node);
    box.writeConfig({});
    const remedy = "sayso install codex --park-after 120s";
    const gaps = ["may leave tools out", "has no entry for"].map((gap) => trouble("warning", gap, remedy));
    expect(await troubles(box, "Codex's hook")).toMatchObject([
      trouble("warning", "an upgrade of Node", remedy),
      ...gaps,
    ]);
    rmSync(node);
    expect(await troubles(box, "Codex's hook")).toMatchObject([trouble("problem", "does not exist", remedy), ...gaps]);
  });
});

describe("the service", () => {
  const REMEDY = "sayso init --service --force";

  test("starts after an upgrade, and doctor notices when no Node is left", async ({ box }) => {
    const prefix = (version) => join(box.home, LAYOUTS.fnm(version));
    box.env.PATH = box.program("systemctl", 'case "$*" in *is-active*) exit 3;; esac').bin;
    // Beside a running daemon, init writes the file and starts nothing.
    await box.serve();
    await box.spawn(placeNode(prefix("20.19.0")), [SAYSO, "init", "--platform", "none", "--service"]).done;
    await box.daemon.kill("SIGTERM");
    upgrade(prefix("20.19.0"), prefix("22.1.0"));

    const unit = readFileSync(join(box.home, ".config/systemd/user/sayso.service"), "utf8");
    const words = /^ExecStart=(.*)$/m.exec(unit)[1].match(/"(?:[^"\\]|\\.)*"/g);
    const [program, ...args] = words.map((word) => JSON.parse(word).replaceAll("$$", "$"));
    await box.spawn(program, args).waitForOutput(/ready, in /);
    expect(await troubles(box, "the service in")).toEqual([]);
    rmSync(prefix("22.1.0"), { recursive: true });
    expect(await troubles(box, "the service in")).toMatchObject([trouble("problem", "does not exist", REMEDY)]);
  });

  test("that is pinned to one Node is reported", async ({ box }) => {
    const node = placeNode(join(box.home, LAYOUTS.asdf("20.19.0")));
    box.env.PATH = box.program("launchctl").bin;
    const words = ["/bin/sh", "-c", "exit", "sayso", node, SAYSO, "serve"].map((word) => `<string>${word}</string>`);
    mkdirSync(join(box.home, "Library/LaunchAgents"), { recursive: true });
    writeFileSync(
      join(box.home, "Library/LaunchAgents/sayso.plist"),
      `<plist><dict><key>ProgramArguments</key><array>${words.join("\n")}</array></dict></plist>`,
    );
    expect(await troubles(box, "the service in")).toMatchObject([trouble("warning", "an upgrade of Node", REMEDY)]);
  });
});

test("a resume command finds its agent and its Node after an upgrade", async ({ box }) => {
  const prefix = (version) => join(box.home, LAYOUTS.nvm(version));
  placeNode(prefix("22.1.0"));
  const agent = '#!/usr/bin/env node\nrequire("fs").writeFileSync("resumed", process.execPath);\n';
  writeFileSync(join(prefix("22.1.0"), "bin/agent"), agent, { mode: 0o755 });
  box.writeConfig({ agents: { main: { resume: { command: [join(prefix("20.19.0"), "bin/agent")] } } } });
  await box.serve([], { env: { PATH: join(prefix("20.19.0"), "bin") } });
  await box.decide((await box.ask("date", { session: "S1", resume: "decision" })).id, "deny");
  expect(await waitFor(() => box.read("resumed"))).toBe(join(prefix("22.1.0"), "bin/node"));
});
