// `sayso rules edit` and `sayso rules export`: the policy as text, wherever it is kept.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { confirm } from "@clack/prompts";
import { hasCode, messageOf, SaysoError } from "../../base/error.js";
import { visible } from "../../base/visible.js";
import { ensureStateDir, type Locations } from "../../config/state.js";
import { readTextFile } from "../../files/text-file.js";
import type { FirstPolicyChoice } from "../../store/first-policy.js";
import { mergeEdits } from "../../store/merge.js";
import { parsePolicyText } from "../../store/policy-text.js";
import { hasTerminal } from "../foreground.js";
import { print } from "../print.js";
import { withStorage } from "../storage/with-storage.js";
import { auditRules } from "./edit-rules.js";

export async function exportPolicy(locations: Locations): Promise<void> {
  await print(await withStorage(locations, (storage) => storage.policyText()));
}

/** No connection or lock is held while the editor is open. */
export async function editPolicy(locations: Locations, origin: FirstPolicyChoice): Promise<void> {
  const editor = process.env.VISUAL || process.env.EDITOR || (hasTerminal() ? "vi" : undefined);
  if (!editor) throw new SaysoError("usage", "there is no terminal for an editor", "name one in VISUAL or EDITOR");
  const opened = await withStorage(locations, (storage) => storage.policyText(origin));
  // The guard keeps agents out of the state directory, so none can change the copy before it is saved.
  ensureStateDir(locations.stateDir);
  const file = join(mkdtempSync(join(locations.stateDir, "edit-")), "policy.jsonc");
  writeFileSync(file, opened, { mode: 0o600 });
  try {
    const edited = await editUntilValid(editor, file);
    console.log(edited === opened ? "Nothing was changed." : await save(locations, origin, opened, edited));
  } catch (error) {
    const code = error instanceof SaysoError ? error.code : "failed";
    throw new SaysoError(code, `${messageOf(error)}\nYour text is kept in ${file}`);
  }
  rmSync(dirname(file), { recursive: true });
}

async function editUntilValid(editor: string, file: string): Promise<string> {
  for (;;) {
    // As with git, the variable is shell text, so that it can hold options.
    const { status } = spawnSync("/bin/sh", ["-c", `${editor} "$@"`, editor, file], { stdio: "inherit" });
    if (status !== 0) throw new SaysoError("cancelled", `the editor (${editor}) failed`);
    try {
      return parsePolicyText(file, readTextFile(file, "policy") ?? "").text;
    } catch (error) {
      if (!hasCode(error, "policy_invalid") || !hasTerminal()) throw error;
      console.error(visible(error.message));
      if ((await confirm({ message: "Edit it again?" })) !== true) throw new SaysoError(error.code, "it is not valid");
    }
  }
}

function save(locations: Locations, origin: FirstPolicyChoice, opened: string, edited: string): Promise<string> {
  return withStorage(locations, async (storage) => {
    await storage.ensurePolicy(origin);
    let saved = edited;
    await storage.rewritePolicy((current = opened) => {
      saved = mergeEdits(storage.policyName, { opened, edited, current }, Date.now());
      return saved;
    });
    await auditRules(storage, await storage.openStore());
    return saved === edited ? "Saved." : "Saved, together with the rules that were added or removed meanwhile.";
  });
}
