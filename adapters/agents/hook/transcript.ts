// The end of an agent's transcript. Its format is no stable interface, so what cannot be read is simply not told.
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { Payload } from "./payload.js";

/** A transcript can grow to gigabytes, and one line of it can hold a whole file. */
const TAIL_BYTES = 1024 * 1024;

function tailOf(file: string): string {
  // Opening a pipe would otherwise wait for a writer.
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const { size } = fstatSync(descriptor);
    const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
    return tail.toString("utf8", 0, readSync(descriptor, tail, 0, tail.length, size - tail.length));
  } finally {
    closeSync(descriptor);
  }
}

/** What `read` makes of the latest line that it makes anything of. */
export function latestInTranscript<T>(payload: Payload, read: (entry: Payload) => T | undefined): T | undefined {
  try {
    for (const line of tailOf(payload.required("transcript_path")).split("\n").reverse()) {
      // The first line may have been cut, and the last may be half written.
      const found = payload.unlessMalformed(() => read(Payload.parse(line)));
      if (found !== undefined) return found;
    }
  } catch {
    // It is missing, or is not this user's to read.
  }
  return undefined;
}

/** The text among a message's parts, which the agents all keep in a field `text`. */
export function textOfParts(entry: Payload, path: string): string | undefined {
  const texts = entry.items(path).flatMap((part) => part.optional("text") ?? []);
  return texts.join("\n").trim() || undefined;
}

/** An error can hold a server's whole answer as JSON, of which a person wants the message. */
export function errorMessageIn(text: string): string {
  const json = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  try {
    return Payload.parse(json).optional("error.message") ?? text;
  } catch {
    return text;
  }
}
