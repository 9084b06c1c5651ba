// Codex does not tell a hook whether its own sandbox is on, but notes that in the transcript as each turn begins.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";

const CHUNK_BYTES = 256 * 1024;
/** In any text that the transcript quotes, these quotation marks are escaped. */
const POLICY = /"sandbox_policy":\{"type":"([\w-]+)"/g;
const OVERLAP_BYTES = 64;

/** Undefined where the transcript does not say, as in a run that keeps none. */
export function isSandboxOn(transcript: string | undefined): boolean | undefined {
  try {
    const policy = lastPolicy(transcript ?? "");
    return policy === undefined ? undefined : policy !== "danger-full-access";
  } catch {
    return undefined;
  }
}

function lastPolicy(transcript: string): string | undefined {
  const fd = openSync(transcript, "r");
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES + OVERLAP_BYTES);
    for (let end = fstatSync(fd).size; end > 0; end -= CHUNK_BYTES) {
      const length = readSync(fd, chunk, 0, chunk.length, Math.max(0, end - CHUNK_BYTES));
      const found = [...chunk.toString("latin1", 0, length).matchAll(POLICY)].at(-1);
      if (found) return found[1];
    }
    return undefined;
  } finally {
    closeSync(fd);
  }
}
