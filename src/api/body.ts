// From a call's bytes to JSON, at a bounded cost.
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { SaysoError } from "../base/error.js";
import { assertParsable } from "./body-shape.js";

const MIB = 1024 * 1024;
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A body of this size is cheap to read whatever it holds. */
const SMALL_BYTES = 8192;
const SLICE_MS = 50;
const MAX_REST_MS = 500;
const POLL_MS = 10;

/** When this turn of the event loop began to parse large bodies, if it has. */
let sliceStartedAt: number | undefined;
let restsUntil = 0;

export async function readJson(incoming: IncomingMessage): Promise<unknown> {
  const bytes = await readBytes(incoming);
  await waitToParse(bytes);
  return parseJson(bytes);
}

/**
 * Many large bodies can arrive at the same moment. A daemon that parsed them one after another would leave its database
 * waiting, and be deposed. So once it has spent a slice of time on them, it parses no more for about as long.
 */
export async function waitToParse(bytes: Buffer): Promise<void> {
  if (bytes.length <= SMALL_BYTES) return;
  while (mustWait()) await sleep(POLL_MS);
  if (sliceStartedAt !== undefined) return;
  const startedAt = performance.now();
  sliceStartedAt = startedAt;
  setImmediate(() => {
    const tookMs = performance.now() - startedAt;
    if (tookMs > SLICE_MS) restsUntil = performance.now() + Math.min(tookMs, MAX_REST_MS);
    sliceStartedAt = undefined;
  });
}

function mustWait(): boolean {
  const now = performance.now();
  return sliceStartedAt === undefined ? now < restsUntil : now - sliceStartedAt > SLICE_MS;
}

export function parseJson(bytes: Buffer): unknown {
  assertParsable(bytes);
  try {
    return JSON.parse(UTF8.decode(bytes));
  } catch {
    throw new SaysoError("bad_request", "the body must be JSON, in UTF-8");
  }
}

export function readBytes(incoming: IncomingMessage, maxBytes = MIB): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    // One buffer that grows, since a list of chunks of one byte each would take a hundred times their size.
    let bytes = Buffer.alloc(0);
    let size = 0;
    const limit = maxBytes < MIB ? `${maxBytes} bytes` : `${maxBytes / MIB} MiB`;
    const tooLarge = (): void => reject(new SaysoError("too_large", `the body is over the limit of ${limit}`));
    const onData = (chunk: Buffer): void => {
      const start = size;
      size += chunk.length;
      // A little too much is read to its end, since a client that is still writing may never see the answer.
      if (size > 16 * maxBytes) tooLarge();
      if (size > maxBytes) return;
      if (size > bytes.length) bytes = Buffer.concat([bytes], Math.min(start + size, maxBytes));
      chunk.copy(bytes, start);
    };
    const onError = (): void => reject(new SaysoError("bad_request", "the body was cut off"));
    incoming.on("data", onData).on("error", onError);
    incoming.once("end", () => {
      // The listeners would keep the body in memory for as long as the answer is held.
      incoming.off("data", onData).off("error", onError);
      if (size > maxBytes) tooLarge();
      else resolve(bytes.subarray(0, size));
    });
    if (Number(incoming.headers["content-length"]) > 16 * maxBytes) tooLarge();
  });
}
