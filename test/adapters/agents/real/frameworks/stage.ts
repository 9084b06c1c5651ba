import { afterAll, expect, onTestFinished } from "vitest";
import { start as startTelegram } from "../../../../rigs/chat/telegram.js";
import { type Script, startModel } from "../../../../rigs/model.js";
import { type Scratch, scratch } from "../../scratch.js";
import { PROGRAMS } from "../programs.js";
import { makeApp, recipeUnder } from "./app.js";
import { wholeResponses } from "./whole-responses.js";

const PROMPT = "please-do-it";

export const FINISHED = { status: 0, stdout: "FINAL\n" };
export const saying = (...parts: string[]) => parts.map((part) => expect.stringContaining(part));

async function openaiSettings(_box: Scratch, modelUrl: string) {
  const url = await wholeResponses(modelUrl);
  return { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "dummy", OPENAI_AGENTS_DISABLE_TRACING: "1" };
}

const writeFile = (path: string, content: string) => ({ name: "write_file", input: { path, content } });

/** By its heading on the page: each recipe's tools, and the environment that keeps its SDK on loopback. */
export const FRAMEWORKS = {
  "Claude Agent SDK": {
    settings: PROGRAMS["claude-code"].prepare,
    shell: (command: string) => ({ name: "Bash", input: { command } }),
    write: (file_path: string, content: string) => ({ name: "Write", input: { file_path, content } }),
  },
  "OpenAI Agents SDK": {
    settings: openaiSettings,
    shell: (command: string) => ({ name: "shell", input: { commands: [command] } }),
    write: writeFile,
  },
  "Vercel AI SDK": {
    settings: openaiSettings,
    shell: (command: string) => ({ name: "bash", input: { command } }),
    write: writeFile,
  },
};

export const app = makeApp();
afterAll(() => app.remove());

/** A recipe with a scripted model and a loopback Telegram. With `rules`, the daemon runs and has them for the recipe's agent. */
export async function stage(name: keyof typeof FRAMEWORKS, rules?: object) {
  const box = scratch();
  const { sandbox } = box;
  const script: Script = { command: "", trigger: new RegExp(PROMPT) };
  const [model, telegram] = await Promise.all([startModel(script), startTelegram()]);
  onTestFinished(async () => {
    model.close();
    await telegram.close();
  });
  const settings = await FRAMEWORKS[name].settings(box, model.url);
  Object.assign(box.env, { PATH: `${box.bin}:/usr/bin:/bin`, TMPDIR: box.root, XDG_RUNTIME_DIR: box.root }, settings);
  const { token, apiUrl, chatId, users } = telegram;
  sandbox.writeConfig({
    channels: { telegram: { token, apiUrl, chats: [`${chatId}`], approvers: [`${users.alice}`] } },
  });
  if (rules) await sandbox.writePolicy({ agents: { "my-agent": rules } }).serve();

  const sessions = async () => (await sandbox.call("operator", "GET", "/v1/sessions")).body.sessions;
  return {
    box,
    sandbox,
    script,
    model,
    telegram,
    sessions,
    /** Starts the recipe, or a changed copy of it. The model makes these calls, one after the other. */
    start(calls: Script["tool"][], source = recipeUnder(name)) {
      Object.assign(script, { before: calls.slice(0, -1), tool: calls.at(-1) });
      return box.start([process.execPath, app.save(source), PROMPT], "");
    },
    /** The card that shows this text, once it has come. */
    card: (shows: string) => telegram.waitFor(() => telegram.cards().find(({ text }) => text.includes(shows))),
    press: (card, button: RegExp) => telegram.click(card, button, users.alice),
    /** Speaks to the only session, or stops it. */
    async steer(verb: string, body = {}) {
      const [{ handle }] = await sessions();
      return (await sandbox.call("operator", "POST", `/v1/sessions/${handle}/${verb}`, body)).body;
    },
    /** The results of its tools, as the model was last sent them. */
    told: () => model.turns.at(-1).flatMap(({ result }) => result ?? []),
  };
}
