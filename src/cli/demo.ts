import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TerminalChannel } from "../../adapters/chat/terminal/channel.js";
import { localOperator } from "../approvals/operator.js";
import { exitStatusOf, signalStatus, startBash } from "../base/bash.js";
import { SaysoError } from "../base/error.js";
import { visible } from "../base/visible.js";
import { SaysoClient } from "../client/client.js";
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

async function play(
  { command, purpose, answer }: Step,
  client: SaysoClient,
  cwd: string,
  interactive: boolean,
): Promise<void> {
  const request = { command, cwd, purpose, agent: "demo" };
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
  await exitStatusOf(startBash(command, cwd, ["ignore", "inherit", "inherit"]));
}
