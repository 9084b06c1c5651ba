// What a backup takes of the config. Its relative paths start at its own directory, and must still lead somewhere in the copy.
import { dirname, normalize, relative, resolve } from "node:path";
import * as z from "zod";
import { SaysoError } from "../../base/error.js";
import { readConfigText } from "../../config/load.js";
import { defaultConfigFile, envFile, type Locations, ledgerFile, policyFile } from "../../config/state.js";
import { parseDocument } from "../../files/jsonc.js";
import { setValue } from "../../files/jsonc-edit.js";
import { readBytes } from "../../files/text-file.js";

export interface ConfigCopy {
  /** The config and the files that it names, by their paths in the copy. */
  files: Map<string, string | Buffer>;
  /** The files that it names elsewhere. */
  leftOut: string[];
}

const OWN_NAMES = [defaultConfigFile, envFile, ledgerFile, policyFile].map((fileIn) => fileIn(""));

/** These are read as they are written, with no variable filled in, since the copy is of their text. */
const schema = z.looseObject({
  database: z.unknown().optional(),
  hub: z.looseObject({ cert: z.string().optional(), key: z.string().optional() }).optional(),
  policy: z.looseObject({ base: z.string().optional() }).optional(),
});

export function planConfigCopy(locations: Locations): ConfigCopy {
  const { configFile: file } = locations;
  const copy: ConfigCopy = { files: new Map(), leftOut: [] };
  let text = readConfigText(locations);
  if (text === undefined) return copy;
  copy.files.set(defaultConfigFile(""), readNamed("--config", file));
  const { database, hub, policy } = parseDocument({ file, text, kind: "config" }, schema);
  if (database !== undefined) {
    const remedy = `copy them with \`pg_dump --schema sayso\`, and keep ${file} and .env beside the dump`;
    throw new SaysoError("usage", "the ledger and the policy are in PostgreSQL", remedy);
  }

  const named = { "hub.cert": hub?.cert, "hub.key": hub?.key, "policy.base": policy?.base };
  for (const [key, written] of Object.entries(named)) {
    if (written === undefined) continue;
    if (written.startsWith("~/") || written.includes("${")) {
      copy.leftOut.push(written);
      continue;
    }
    const path = resolve(dirname(file), written);
    const name = relative(dirname(file), path);
    const fitsInCopy = !name.startsWith("../") && !OWN_NAMES.includes(name);
    if (fitsInCopy) copy.files.set(name, readNamed(key, path));
    else copy.leftOut.push(path);
    const inCopy = fitsInCopy ? name : path;
    if (normalize(written) === inCopy) continue;
    text = setValue(text, key.split("."), inCopy);
    copy.files.set(defaultConfigFile(""), text);
  }
  return copy;
}

function readNamed(key: string, path: string): Buffer {
  const bytes = readBytes(path, "config");
  if (!bytes) throw new SaysoError("config_missing", `${key}: there is no ${path}`);
  return bytes;
}
