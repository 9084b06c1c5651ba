import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn } from "../../../src/snapshots/files.js";
import type { Payload } from "../hook/payload.js";

const writtenAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/**
 * A subagent's call looks just like its parent's. But each conversation is written down before its tool's hook starts,
 * and a subagent's transcript is in a folder beside the parent's.
 */
export function mayBeSubagent(payload: Payload): boolean {
  const transcript = payload.optional("transcript_path");
  if (!payload.flag("tool_name")) return false;
  if (!transcript) return true;
  const folder = join(dirname(transcript), payload.required("session_id"));
  return namesIn(folder).some((name) => writtenAt(join(folder, name)) >= writtenAt(transcript));
}
