import { spawn } from "node:child_process";
import { isAbsolute } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { codeOf, SaysoError } from "../base/error.js";

export interface GitCall {
  input?: Iterable<string | Buffer>;
  env?: Record<string, string>;
  /** In milliseconds. */
  timeout?: number;
  /** Git is stopped once it has written more than this, and what it wrote until then is the output. */
  enoughBytes?: number;
}

export type Git = (args: string[], call?: GitCall) => Promise<Buffer>;

/**
 * Runs git on sayso's own repository. It gets none of the user's variables or settings, and never opens the project's
 * repository, so no hook, filter or monitor can run.
 */
export function gitIn(gitDir: string, project: string, signal?: AbortSignal): Git {
  // A PATH often leads into the project, as to node_modules/.bin, where a confined command may have left a `git`.
  const isSafe = (directory: string): boolean =>
    isAbsolute(directory) && !`${directory}/`.startsWith(`${project}/`) && !directory.includes("/node_modules/");
  const PATH = ["/usr/bin", ...(process.env.PATH ?? "").split(":").filter(isSafe)].join(":");
  const own = { PATH, GIT_DIR: gitDir, GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1", LC_ALL: "C" };

  return async (args, { input = [], env, timeout, enoughBytes = Number.POSITIVE_INFINITY } = {}) => {
    const child = spawn("git", ["-c", "core.compression=1", ...args], {
      cwd: "/",
      env: { ...own, ...env },
      signal,
      timeout,
    });
    const ended = new Promise<Error | number | null>((resolve) => child.on("error", resolve).on("close", resolve));
    const [status, output, complaint, unsent] = await Promise.all([
      ended,
      readUpTo(child.stdout, enoughBytes),
      text(child.stderr),
      pipeline(input, child.stdin).catch((error: unknown) => error),
    ]);
    signal?.throwIfAborted();
    if (status === 0 || output.length > enoughBytes) return output;
    if (status instanceof Error) throw new SaysoError("failed", `git cannot be started (${codeOf(status)})`);
    // Git fails when its input does, and then the input's error is the cause.
    if (unsent && !/^(EPIPE|ERR_STREAM)/.test(codeOf(unsent) ?? "")) throw unsent;
    const cause = /^(?:fatal|error): (.*)/m.exec(complaint)?.[1] ?? `it ended with ${status ?? child.signalCode}`;
    throw new SaysoError("store_failed", `git failed: ${cause}`);
  };
}

/** Leaving the loop closes the pipe, which ends git. */
async function readUpTo(output: AsyncIterable<Buffer>, enoughBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of output) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > enoughBytes) break;
  }
  return Buffer.concat(chunks);
}

export const linesOf = (output: Buffer, end = "\n"): string[] => output.toString("latin1").split(end).slice(0, -1);
