import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import * as z from "zod";

const ANSWER_WITHIN_MS = 30_000;
const LIST_ID = 2;

const hook = z.object({
  key: z.string(),
  command: z.string().nullish(),
  sourcePath: z.string(),
  enabled: z.boolean(),
  currentHash: z.string(),
  trustStatus: z.string(),
});
const answer = z.object({ result: z.object({ data: z.array(z.object({ hooks: z.array(hook) })) }) });

export type ListedHook = z.infer<typeof hook>;

/** The hooks that Codex would load in `cwd`. Trust is a hash of its own making, so only Codex can tell. */
export async function listHooks(program: string, cwd: string, env = process.env): Promise<ListedHook[]> {
  const server = spawn(program, ["app-server"], { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface({ input: server.stdout });
  const closed = new Promise((resolve) => server.on("exit", resolve).on("error", resolve));
  const timer = setTimeout(() => lines.close(), ANSWER_WITHIN_MS);
  const calls = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "sayso", version: "1" } } },
    { method: "initialized" },
    { id: LIST_ID, method: "hooks/list", params: { cwds: [cwd] } },
  ];
  // A server that has gone shows as a missing answer.
  server.stdin.on("error", () => undefined).write(calls.map((call) => `${JSON.stringify(call)}\n`).join(""));
  try {
    for await (const line of lines) {
      const message = JSON.parse(line);
      if (message.id === LIST_ID) return answer.parse(message).result.data.flatMap((entry) => entry.hooks);
    }
    throw new Error("codex app-server gave no list of hooks");
  } finally {
    clearTimeout(timer);
    server.stdin.end();
    server.kill();
    await closed;
  }
}
