import { sep } from "node:path";
import { SaysoError } from "../../../src/base/error.js";
import { readBytes } from "../../../src/files/text-file.js";
import { DISK, type FileDraft, withDraftStore } from "./draft.js";
import { hashOfText, InstallRecord } from "./install-record.js";
import type { Installer, InstallOptions, InstallResult } from "./installer.js";
import { planRemoval } from "./removal.js";

/** Installs, and records what uninstalling will need. */
export function installAndRecord(installer: Installer, options: InstallOptions): InstallResult {
  const { stateDir, configFile, projectDir, agent } = options;
  const record = new InstallRecord(stateDir);
  if (record.damage) throw new SaysoError("config_invalid", record.damage, "delete that file, and install again");
  // Over an earlier install, the original of a file is what uninstalling would leave of it.
  const earlier = planRemoval(installer, options, []);
  if (earlier) record.takeFoldersFrom(earlier.record);
  const originals = record.originalsOf(installer.name);

  const note = ({ file, text }: FileDraft): void => {
    const without = earlier?.drafts.find((draft) => draft.file === file);
    // A file of sayso's own that is older than the record goes with the folders that its installer names.
    if (text === undefined || without?.prunesUpTo) return void delete originals[file];
    const bytes = without ? (without.bytes ?? without.text) : readBytes(file, "config");
    originals[file] = {
      bytes: bytes === undefined ? null : Buffer.from(bytes).toString("base64"),
      installed: hashOfText(text),
    };
    record.noteFoldersFor(file);
  };
  const save = (drafts: readonly FileDraft[]): void => {
    for (const draft of drafts) if (draft.file !== configFile && !draft.file.startsWith(stateDir + sep)) note(draft);
    record.add({ program: installer.name, projectDir, agent });
    // The record is first, so that it also covers an install that fails half way.
    DISK.save([...record.toDrafts(), ...drafts]);
  };
  return withDraftStore({ ...DISK, save }, () => installer.install(options));
}
