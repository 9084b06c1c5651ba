import { type Logger, pino } from "pino";
import { visible } from "../base/visible.js";

const MARKS: Record<string, string> = { warn: "warning: ", error: "error: " };

/** Logs to standard error: plain lines for a person, JSON lines otherwise. */
export function createLog(level: string, secrets: readonly string[] = []): Logger {
  // A log that cannot be written must not stop the gate.
  process.stderr.on("error", () => undefined);
  // A very short one would match ordinary words.
  const masked = secrets.filter((secret) => secret.length >= 6);
  const write = (json: string): void => {
    const entry = JSON.parse(json) as { level: string; msg: string };
    const msg = masked.reduce((text, secret) => text.replaceAll(secret, "***"), visible(entry.msg));
    const plain = `${new Date().toTimeString().slice(0, 8)} ${MARKS[entry.level] ?? ""}${msg}`;
    try {
      process.stderr.write(`${process.stderr.isTTY ? plain : JSON.stringify({ ...entry, msg })}\n`);
    } catch {
      // Writes to a file throw, on a full disk for one.
    }
  };
  const formatters = { level: (name: string): object => ({ level: name }) };
  return pino({ level, base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters }, { write });
}
