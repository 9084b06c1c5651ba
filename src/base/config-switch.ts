import { existsSync, readFileSync } from "node:fs";

const STRING_OR_COMMENT = /("(?:\\.|[^"\\])*")|\/\/.*|\/\*[\s\S]*?\*\//g;
const STRING_OR_LAST_COMMA = /("(?:\\.|[^"\\])*")|,(?=\s*[}\]])/g;

/** The config's text without its comments, or nothing if it cannot be read. Its own reader would double a hook's time. */
export function bareConfigText(configFile: string): string {
  try {
    if (!existsSync(configFile)) return "";
    const bytes = readFileSync(configFile);
    const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : undefined;
    const text = encoding ? new TextDecoder(encoding).decode(bytes) : bytes.toString();
    return text.replace(STRING_OR_COMMENT, "$1");
  } catch {
    return "";
  }
}

/** Whether a top-level key is `true`. In a config that cannot be read, none is. */
export function isTurnedOn(configFile: string, key: string): boolean {
  try {
    return JSON.parse(bareConfigText(configFile).replace(STRING_OR_LAST_COMMA, "$1").trim())[key] === true;
  } catch {
    return false;
  }
}
