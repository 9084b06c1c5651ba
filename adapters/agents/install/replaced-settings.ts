// What an agent's settings held before sayso changed them, so that uninstalling can put it back.
import { join } from "node:path";
import * as z from "zod";
import { FileDraft } from "./draft.js";

/** By settings file and key. A key that was absent has no `was`. */
const schema = z.record(z.string(), z.record(z.string(), z.object({ was: z.unknown().optional() })));

const recordIn = (stateDir: string): FileDraft => new FileDraft(join(stateDir, "replaced-settings.json"));

/** Returns the record, which is to be saved with the settings. */
export function turnOnSetting(settings: FileDraft, key: string, stateDir: string): FileDraft {
  const record = recordIn(stateDir);
  const was = settings.get([key]);
  if (was !== true) record.set([settings.file, key], was === undefined ? {} : { was });
  settings.set([key], true);
  return record;
}

/** A value that the user had set, or has changed since, stays. */
export function restoreSetting(settings: FileDraft, key: string, stateDir: string): FileDraft {
  const record = recordIn(stateDir);
  const replaced = record.parse(schema)[settings.file]?.[key];
  if (!replaced) return record;
  if (settings.get([key]) === true) {
    if (replaced.was === undefined) settings.remove([key]);
    else settings.set([key], replaced.was);
  }
  record.remove([settings.file, key]);
  return record;
}
