// Copies a file of settings with only the values that are wanted. Comments never get into a copy.
import { findSecrets, hideSecrets } from "../../base/secrets.js";

/** Gives what to write for a key's value, or undefined to leave the key out. Nested keys are joined by dots. */
type Sieve = (key: string, value: string) => string | undefined;
export type SettingsFormat = (text: string, sieve: Sieve) => string | Promise<string>;

/** A registry's address stays, since a tool that lost it would fetch a stranger's package of the same name. */
export function withoutCredentials(value: string): string {
  const plain = value.replace(/\bhttps?:\/\/[^\s"',|]+/g, (url) =>
    url.replace(/\/\/[^/]*@/, "//").replace(/\?.*|(?<=\/)(?=\w*\d)\w{16,}(?=\/)|(?<=\/t\/)[\w-]+/g, ""),
  );
  return hideSecrets(plain, findSecrets(plain));
}

/** A key and a value on each line, as in INI, Java's properties and .yarnrc. An indented line may continue a value. */
export const lines: SettingsFormat = (text, sieve) => {
  let key = "";
  const kept = text
    .replace(/\\\n\s*/g, "")
    .split("\n")
    .flatMap((whole) => {
      const line = whole.replace(/(^|\s)[#;].*/, "").trimEnd();
      if (line === "" || /^\[[\w.:-]+\]$/.test(line)) return line || [];
      const pair = /^(\s*["']?([^\s="']+?)["']?(?:\s*=\s*|:\s+|:$|\s+))(.*)$/.exec(line);
      if (pair || !/^\s/.test(line)) key = pair?.[2] ?? "";
      const value = sieve(key, pair?.[3] ?? line);
      return value === undefined ? [] : (pair?.[1] ?? "") + value;
    });
  return kept.map((line) => `${line}\n`).join("");
};

function sift(node: unknown, key: string, sieve: Sieve): unknown {
  if (typeof node === "string") return sieve(key, node);
  if (typeof node !== "object" || node === null) return sieve(key, String(node)) === undefined ? undefined : node;
  const below = (name: string): string => (Array.isArray(node) ? key : key ? `${key}.${name}` : name);
  const sifted = Object.entries(node).map(([name, value]) => [name, sift(value, below(name), sieve)] as const);
  const kept = sifted.filter(([, value]) => value !== undefined);
  if (kept.length === 0) return undefined;
  return Array.isArray(node) ? kept.map(([, value]) => value) : Object.fromEntries(kept);
}

export const toml: SettingsFormat = async (text, sieve) => {
  const { parse, stringify } = await import("smol-toml");
  return stringify(sift(parse(text), "", sieve) ?? {});
};

export const yaml: SettingsFormat = async (text, sieve) => {
  const { parse, stringify } = await import("yaml");
  return stringify(sift(parse(text, { logLevel: "error" }), "", sieve) ?? {});
};

/** Elements that hold either text or other elements, which is all that Maven's settings use. */
export const xml: SettingsFormat = (text, sieve) => {
  const open = [{ name: "", inner: "" }];
  const plain = text.replace(/<!--.*?(?:-->|$)|<!\[CDATA\[(.*?)(?:\]\]>|$)/gs, (_, data = "") =>
    data.replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
  );
  for (const [, before = "", slash, name = "", rest = ""] of plain.matchAll(
    /(?<=^|>)([^<>]*)<(\/?)([\w.:-]+)([^<>]*)>/g,
  )) {
    if (!slash && !rest.endsWith("/")) open.push({ name, inner: "" });
    if (!slash) continue;
    const key = open
      .slice(2)
      .map((element) => element.name)
      .join(".");
    const [closed, parent] = [open.pop(), open.at(-1)];
    if (closed?.name !== name || !parent) throw new Error("its elements do not match");
    const inner = closed.inner || (before.trim() && sieve(key, before.trim()));
    if (inner || open.length === 1) parent.inner += `<${name}>${inner ?? ""}</${name}>\n`;
  }
  return open[0]?.inner ?? "";
};
