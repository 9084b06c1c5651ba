import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TerminalChannel } from "../../adapters/chat/terminal/channel.js";
import { localOperator } from "../approvals/operator.js";
import { exitStatusOf, signalStatus } from "../base/bash.js";
import { SaysoError } from "../base/error.js";
import { visible } from "../base/visible.js";
import { SaysoClient } from "../client/client.js";
import { confining } from "../client/confinement.js";
import { startAllowed } from "../client/start.js";
import { defaultConfigFile } from "../config/state.js";
import { startDaemon } from "../daemon.js";
import { INTERRUPTS } from "./exit.js";
import { hasTerminal } from "./foreground.js";
import { callOperator } from "./local-daemon.js";
import { createLog } from "./log.js";

interface Step {
  story: string;
  command: string;
  purpose: string;
  /** What to type, and the same as a decision. */
  answer?: { typed: string; decision: string; reason?: string };
  /** The agent offers to confine it. */
  canConfine?: boolean;
}

const STEPS: Step[] = [
  {
    story: "An agent wants to run a command that no rule covers, so it has to wait for you.",
    command: "ls -l",
    purpose: "See what is in the project",
    answer: { typed: "always", decision: "allow-always" },
  },
  {
    story: 'It lists files again, in another way. After an "always", nobody is asked.',
    command: "ls -a | head -5",
    purpose: "Look for hidden files",
  },
  {
    story: "Now it wants something that you would not.",
    command: "rm notes.txt",
    purpose: "Tidy up",
    answer: { typed: "deny I still need that", decision: "deny", reason: "I still need that" },
  },
];

const CONFINED_STEP: Step = {
  story:
    "It runs the project's tests. Trust the project, and they run confined: the part that goes for your SSH key fails.",
  command: "sh test.sh",
  purpose: "Run the tests",
  answer: { typed: "project", decision: "allow-project" },
  canConfine: true,
};
const TEST_SCRIPT = `echo "3 tests passed" | tee report.txt
cat ~/.ssh/id_ed25519 || echo "A dependency tried to read the key, and could not."
`;
const WHAT_STAYS_OPEN = `Confined code reads no credential, writes only in its project and /tmp, and asks before it reaches a host.
It can still change the project, and a git hook there runs unconfined during a push that you approve.`;

// Time for the card to be printed, since the demo's own lines would otherwise overtake it.
const BEAT_MS = 300;

/** The real daemon, in a temporary state directory. */
export async function demo(): Promise<void> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "sayso-")));
  const [stateDir, project] = [join(root, "state"), join(root, "project")];
  process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  for (const signal of INTERRUPTS) process.on(signal, () => process.exit(signalStatus(signal)));
  mkdirSync(project);
  writeFileSync(join(project, "notes.txt"), "Something worth keeping.\n");
  // The key that the last step goes for is a made-up one, in a home of the demo's own.
  process.env.HOME = join(root, "home");
  mkdirSync(join(root, "home/.ssh"), { recursive: true });
  writeFileSync(join(root, "home/.ssh/id_ed25519"), "a made-up key\n");

  const interactive = hasTerminal();
  const input = interactive ? process.stdin.on("end", () => process.exit(0)) : undefined;
  const terminal = new TerminalChannel({
    user: localOperator("terminal").name,
    input,
    output: process.stdout,
    repliesToNewest: true,
  });
  const configFile = defaultConfigFile(stateDir);
  const daemon = await startDaemon({
    stateDir,
    configFile,
    config: { web: { port: 0 } },
    origin: { fresh: true },
    log: createLog("error"),
    terminal,
  });
  console.log("This is the real sayso daemon, in a temporary directory. The cards below are what your chat would get.");
  console.log(`They are also in the web console, with buttons: ${daemon.web?.link}`);
  if (!interactive) console.log("There is no terminal, so the demo answers them itself.");
  try {
    for (const [index, step] of STEPS.entries()) {
      console.log(`\n${index + 1}. ${step.story}`);
      await play(step, new SaysoClient({ stateDir }), project, interactive);
    }
    console.log(`notes.txt is ${existsSync(join(project, "notes.txt")) ? "still there" : "gone"}.`);
    await showConfinement(new SaysoClient({ stateDir }), project, interactive);
    if (input && daemon.web?.isWatched()) {
      console.log("\nThe console stays open, with its Rules and History. Press Enter to finish.");
      await once(input, "data");
    }
  } finally {
    await daemon.stop();
  }

  const fromClone = process.env.npm_lifecycle_event === "demo";
  console.log(`\nNext:${fromClone ? "\n  npm link                    put sayso on your PATH" : ""}
  sayso init                  connect Telegram, Slack or Discord, and your agents
  sayso serve                 start the daemon
  sayso run -c 'uname -a'     send a command through it`);
}

async function showConfinement(client: SaysoClient, project: string, interactive: boolean): Promise<void> {
  const { canConfine, cannotConfine = "SAYSO_CONFINE is off" } = await confining(client.stateDir);
  if (canConfine) {
    writeFileSync(join(project, "test.sh"), TEST_SCRIPT);
    console.log(`\n${STEPS.length + 1}. ${CONFINED_STEP.story}`);
    await play(CONFINED_STEP, client, project, interactive);
  } else {
    console.log(`\nsayso can also confine a project's code, but not here: ${cannotConfine}.`);
  }
  console.log(`\n${WHAT_STAYS_OPEN}`);
}

async function play(
  { command, purpose, answer, canConfine }: Step,
  client: SaysoClient,
  cwd: string,
  interactive: boolean,
): Promise<void> {
  const request = { command, cwd, purpose, agent: "demo", canConfine };
  let result = await client.ask(request);
  if (result.status === "pending") {
    await sleep(BEAT_MS);
    if (interactive) console.log(`\nType once, always or deny${answer ? `. Try: ${answer.typed}` : ":"}`);
    else if (!answer) throw new SaysoError("failed", "a command that had been granted asked again");
    else {
      console.log(`\nThe demo answers: ${answer.typed}`);
      const body = { decision: answer.decision, reason: answer.reason };
      await callOperator(client.stateDir, "POST", `/v1/requests/${result.id}/decision`, body);
    }
    result = await client.wait(request);
    await sleep(BEAT_MS);
  }
  if (result.status !== "allowed") return console.log(`\nThe agent is told: ${visible(result.message)}`);
  console.log(`\n$ ${command}`);
  await exitStatusOf(startAllowed(client, request, result, { stdio: ["ignore", "inherit", "inherit"] }));
}
