// A fixture is what a release wrote, with placeholders for all that depends on where and when it did so:
//
//   {{root}} {{node}} {{sayso}} {{telegram}}   paths, and the loopback server's address
//   {{laptop}} {{listen}} {{certificate}}      a joined machine's root, and its hub's address and certificate
//   {{laptopToken}} and the like               a machine's token
//   {{ms -1500}} {{iso -1500}}                 a time, in milliseconds from the moment when the daemon stopped
//   {{hex 3}} {{key 3}} {{need 3}} {{rule 3}}  a hash of line 3 of hashed.txt, which has placeholders of its own
//
// hashed.txt holds the very texts that the release hashed, and nothing here imports the product. So a fixture opens with
// the keys, fingerprints and rule ids that the release would have stored, and code that computes others fails.
import { hash } from "node:crypto";

export interface Setting {
  places: Record<string, string>;
  now: number;
}

const RULE_ID_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz";

/** The forms in which a hash is stored. A `need` is the start of a `key`, so it comes after it. */
const HASH_FORMS = {
  hex: (input: string) => hash("sha256", input),
  key: (input: string) => hash("sha256", input, "base64url"),
  need: (input: string) => hash("sha256", input, "base64url").slice(0, 12),
  rule(input: string) {
    const number = Number.parseInt(hash("sha256", input).slice(0, 13), 16);
    const digit = (place: number) => RULE_ID_ALPHABET[Math.floor(number / 31 ** place) % 31];
    return Array.from({ length: 8 }, (_, place) => digit(place)).join("");
  },
};

export function markPlacesAndTimes(text: string, { places, now }: Setting) {
  return Object.entries(places)
    .reduce((marked, [name, value]) => marked.replaceAll(value, `{{${name}}}`), text)
    .replace(/\b\d{13}\b(?<!-\d{13})/g, (ms) => `{{ms ${Number(ms) - now}}}`)
    .replace(/\d{4}-\d\d-\d\dT[\d:.]{12}Z/g, (iso) => `{{iso ${Date.parse(iso) - now}}}`);
}

export const isHashedIn = (text: string, input: string) =>
  Object.values(HASH_FORMS).some((form) => text.includes(form(input)));

export function markHashes(text: string, inputs: string[]) {
  let marked = text;
  for (const [index, input] of inputs.entries()) {
    for (const [name, form] of Object.entries(HASH_FORMS)) {
      marked = marked.replaceAll(form(input), `{{${name} ${index + 1}}}`);
    }
  }
  return marked;
}

/** `hashed` is the lines of hashed.txt. */
export function fill(text: string, setting: Setting, hashed: string[]): string {
  return text.replace(/\{\{(\w+)(?: (-?\d+))?\}\}/g, (placeholder, name, number) => {
    if (name === "ms") return String(setting.now + Number(number));
    if (name === "iso") return new Date(setting.now + Number(number)).toISOString();
    if (name in HASH_FORMS) return HASH_FORMS[name](fill(hashed[number - 1], setting, hashed));
    if (name in setting.places) return setting.places[name];
    throw new Error(`${placeholder} is not a placeholder`);
  });
}
