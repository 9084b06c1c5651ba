// The link is kept in the state directory, so that a bookmark and an open tab outlast a restart.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { codeOf, messageOf, SaysoError } from "../../src/base/error.js";

export interface ConsoleLink {
  port: number;
  secret: string;
}

const linkFile = (stateDir: string): string => join(stateDir, "console.url");

export const newSecret = (): string => randomBytes(24).toString("hex");

/** A browser never sends the fragment, so the secret reaches no Referer and no proxy's log. */
export const linkText = ({ port, secret }: ConsoleLink): string => `http://127.0.0.1:${port}/#${secret}`;

/** Undefined if there is none, or if the file holds anything else. */
export function savedLink(stateDir: string): ConsoleLink | undefined {
  try {
    const text = readFileSync(linkFile(stateDir), "utf8").trim();
    const [, port, secret] = /^http:\/\/127\.0\.0\.1:(\d+)\/#([0-9a-f]{48})$/.exec(text) ?? [];
    return secret && Number(port) <= 65535 ? { port: Number(port), secret } : undefined;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new SaysoError("state_unusable", `cannot read ${linkFile(stateDir)}: ${messageOf(error)}`);
  }
}

export function saveLink(stateDir: string, link: ConsoleLink): void {
  try {
    writeFileAtomic.sync(linkFile(stateDir), `${linkText(link)}\n`, { mode: 0o600 });
  } catch (error) {
    throw new SaysoError("state_unusable", `cannot write ${linkFile(stateDir)}: ${messageOf(error)}`);
  }
}
