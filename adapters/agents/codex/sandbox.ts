// Codex tells a hook neither whether its own sandbox is on nor whether a call asks to leave it. Its transcript does.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { CommandRequest } from "../../../src/protocol/posts.js";
import type { Payload } from "../hook/payload.js";

const CHUNK_BYTES = 256 * 1024;
const OVERLAP_BYTES = 64;

/** Undefined where the transcript does not say, as in a run that keeps none. */
export function isSandboxOn(transcript: string | undefined): boolean | undefined {
  const [, policy] = /"type":"([\w-]+)"/.exec(fromLast(transcript, '"sandbox_policy":{"type":"')) ?? [];
  return policy === undefined ? undefined : policy !== "danger-full-access";
}

/**
 * What PreToolUse can say of a command and the sandbox. A wrong guess allows nothing: leaving the sandbox takes
 * PermissionRequest too, and only a card that spoke of leaving answers that.
 */
export function sandboxFields(payload: Payload): Pick<CommandRequest, "unsandboxed" | "willPrompt" | "sandboxBars"> {
  const transcript = payload.optional("transcript_path");
  if (!isSandboxOn(transcript)) return {};
  const calls = latestCalls(transcript ?? "");
  const at = calls.findLastIndex(({ id }) => id === payload.optional("tool_use_id"));
  const [call, previous] = [calls[at], calls[at - 1]];
  if (call?.sandbox_permissions === "require_escalated") return { unsandboxed: true, willPrompt: true };
  const turn = fromLast(transcript, '"type":"turn_context"');
  // A model that repeats the call as it was gets a card for it, so that it is never stuck.
  if (!call || call.cmd === previous?.cmd || !turn.includes('"approval_policy":"on-request"')) return {};
  const isGitOpen = turn.includes('/.git"},"access":"write"');
  return { sandboxBars: { git: !isGitOpen, network: turn.includes('"network":"restricted"') } };
}

function latestCalls(transcript: string): { id: unknown; cmd?: unknown; sandbox_permissions?: unknown }[] {
  const lines = reading(transcript, (chunkAt, size) => chunkAt(Math.max(0, size - CHUNK_BYTES)).toString()).split("\n");
  return lines.flatMap((line) => {
    try {
      const call = line.includes('"type":"function_call"') ? JSON.parse(line).payload : undefined;
      return call ? { ...JSON.parse(call.arguments), id: call.call_id } : [];
    } catch {
      // The first line and the last may be cut, and a model can write arguments that are not JSON.
      return [];
    }
  });
}

/** From the last such mark to the end of its line. In any text that the transcript quotes, quotation marks are escaped. */
function fromLast(transcript: string | undefined, mark: string): string {
  return reading(transcript ?? "", (chunkAt, size) => {
    for (let end = size; end > 0; end -= CHUNK_BYTES) {
      const start = Math.max(0, end - CHUNK_BYTES);
      const found = chunkAt(start).lastIndexOf(mark);
      if (found >= 0)
        return chunkAt(start + found)
          .toString("latin1")
          .split("\n", 1)
          .join("");
    }
    return "";
  });
}

/** Empty if the transcript cannot be read. */
function reading(transcript: string, read: (chunkAt: (start: number) => Buffer, size: number) => string): string {
  let fd: number | undefined;
  try {
    const opened = openSync(transcript, "r");
    fd = opened;
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES + OVERLAP_BYTES);
    return read((start) => chunk.subarray(0, readSync(opened, chunk, 0, chunk.length, start)), fstatSync(fd).size);
  } catch {
    return "";
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
