import { connect } from "node:net";
import { codeOf, SaysoError } from "../base/error.js";
import { defaultStateDir, type SocketName, trustedSocket } from "../base/state-dir.js";
import { CommitsWanted, type Push } from "../protocol/pushes.js";
import { GapsWanted } from "../protocol/snapshots.js";

export interface ApiCall {
  method: "GET" | "POST" | "DELETE";
  path: string;
  body?: unknown;
  signal?: AbortSignal;
  /** Give up on a daemon that says nothing for this long. */
  silenceMs?: number;
}

export interface DaemonCall extends ApiCall {
  stateDir: string;
  socket: SocketName;
}

export const DEFAULT_SILENCE_MS = 30_000;

/**
 * One HTTP exchange with the daemon. Throws `no_daemon` if nothing was sent, `connection_lost` if the answer did not
 * arrive whole, and otherwise the daemon's own error code.
 * HTTP/1.0 over node:net needs no chunk decoding, and spares every hook the loading of node:http.
 */
export function callDaemon(call: DaemonCall): Promise<unknown> {
  return new Promise<Buffer>((resolve, reject) => {
    call.signal?.throwIfAborted();
    const path = trustedSocket(call.stateDir, call.socket);
    if (!path) throw noDaemon(call.stateDir);
    const body = call.body === undefined ? "" : JSON.stringify(call.body);
    const headers = `host: sayso\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}`;
    const chunks: Buffer[] = [];
    const socket = connect(path);
    const abort = (): void => {
      reject(call.signal?.reason);
      socket.destroy();
    };
    call.signal?.addEventListener("abort", abort);
    socket.setTimeout(call.silenceMs ?? DEFAULT_SILENCE_MS, () => socket.destroy());
    socket.on("data", (chunk: Buffer) => chunks.push(chunk));
    socket.on("error", (error) => {
      if (codeOf(error) === "ECONNREFUSED" || codeOf(error) === "ENOENT") reject(noDaemon(call.stateDir));
    });
    socket.on("close", () => {
      call.signal?.removeEventListener("abort", abort);
      resolve(Buffer.concat(chunks));
    });
    socket.write(`${call.method} ${call.path} HTTP/1.0\r\n${headers}\r\n\r\n${body}`);
  }).then(readResponse);
}

function readResponse(bytes: Buffer): unknown {
  const text = bytes.toString();
  const status = /^HTTP\/1\.[01] (\d{3})/.exec(text)?.[1];
  let body: unknown;
  try {
    body = JSON.parse(text.slice(text.indexOf("\r\n\r\n") + 4));
  } catch {
    throw new SaysoError("connection_lost", "the sayso daemon gave no complete answer");
  }
  if (status === "200") return body;
  throw errorIn(body, Number(status));
}

/** The error in an answer whose status is not 200. */
export function errorIn(body: unknown, status: number): SaysoError {
  const error = (body as { error?: Record<string, unknown> } | null)?.error;
  const code = String(error?.code ?? "bad_answer");
  if (code === "commits_wanted") return new CommitsWanted(error?.push as Push);
  if (code === "gaps_wanted") return new GapsWanted(String(error?.project));
  if (typeof error?.remedy === "string") return new SaysoError(code, String(error.problem), error.remedy);
  return new SaysoError(code, String(error?.message ?? `the daemon answered ${status}`));
}

function noDaemon(stateDir: string): SaysoError {
  const option = stateDir === defaultStateDir() ? "" : ` --state-dir ${stateDir}`;
  return new SaysoError("no_daemon", "no sayso daemon is running", `start one with: sayso serve${option}`);
}
