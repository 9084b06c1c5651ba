import { resolve } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { SaysoClient } from "../../../src/client/client.js";
import type { RunSettings } from "../parking/run-settings.js";
import { Runner } from "./runner.js";

export interface McpOptions extends Pick<RunSettings, "kind" | "job"> {
  stateDir: string;
  configFile: string;
  agent: string;
  session?: string;
  /** How long one call may take. */
  holdMs: number;
}

const inputSchema = z.strictObject({
  command: z.string().min(1).describe("The command line, run with bash. It gets no standard input"),
  cwd: z.string().optional().describe("The directory to run it in. Default: where this server was started"),
  purpose: z.string().optional().describe("One line that tells the approver why"),
  timeoutSeconds: z.int().min(1).max(86_400).default(600).describe("The command is killed after running this long"),
});

const description =
  "Runs a shell command if a rule or a person allows it. If the result says pending or still running, call again " +
  "with exactly the same command, cwd and purpose: that neither asks nor runs twice. If it is denied, do not work around it.";

/** Serves on standard input and output until the client goes. */
export function serveMcp({ stateDir, configFile, agent, session, kind, job, holdMs }: McpOptions): void {
  const runner = new Runner(new SaysoClient({ stateDir, configFile }), holdMs);
  const connection = serveStdio(() => {
    const server = new McpServer({ name: "sayso", version: manifest.version });
    server.registerTool("run_command", { description, inputSchema }, async (input, { mcpReq }) => {
      const { command, purpose, timeoutSeconds } = input;
      const request = {
        command,
        purpose,
        cwd: resolve(input.cwd ?? "."),
        agent,
        kind,
        job,
        session: session ?? sessionOf(mcpReq._meta),
      };
      const result = await runner.call(request, timeoutSeconds * 1000, mcpReq.signal, isSubagent(mcpReq._meta));
      const isError =
        result.status === "finished" ? result.exitCode !== 0 : !["pending", "running"].includes(result.status);
      return { content: [{ type: "text", text: result.message }], structuredContent: { ...result }, isError };
    });
    return server;
  });

  const stop = (): void => {
    runner.killAll();
    // Closing cancels the calls that are waiting, which then withdraw their requests.
    void connection.close();
    process.stdin.destroy();
  };
  process.stdin.on("end", stop);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.once(signal, stop);
}

/** Codex names its session in each call, and Claude Code in the server's environment. */
function sessionOf(meta: Record<string, unknown> | undefined): string | undefined {
  return typeof meta?.sessionId === "string" ? meta.sessionId : process.env.CLAUDE_CODE_SESSION_ID;
}

/** Codex gives a subagent a thread of its own. */
function isSubagent(meta: Record<string, unknown> | undefined): boolean {
  return meta?.threadId !== undefined && meta.threadId !== meta.sessionId;
}
