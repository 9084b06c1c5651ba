// A credential that was moved or copied is one under its new name too, so a diff knows credentials by their content.
import { IN_HOME, isCredentialPath } from "../base/credential-names.js";
import { below, isAtOrBelow, toBytePath, toText } from "./disk.js";
import type { UndoStep } from "./steps.js";
import type { ProjectStore } from "./store.js";
import type { PathChange } from "./tree.js";
import { unhurried } from "./unhurried.js";

const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

export const blobsOf = (changes: PathChange[]): string[] =>
  changes.flatMap(({ from, to }) => [from?.blob ?? [], to?.blob ?? []].flat()).filter((blob) => blob !== EMPTY_BLOB);

/** Those of the blobs that a credential file holds, or held during the steps. `changed` is by whole byte path. */
export async function secretsAmong(
  blobs: string[],
  changed: Map<string, PathChange[]>,
  steps: UndoStep[],
  stores: ProjectStore[],
): Promise<Set<string>> {
  const secrets = new Set<string>();
  const note = (bytes: string, changes: PathChange[]): void => {
    const path = toText(bytes);
    const root = stores.find((store) => isAtOrBelow(path, store.root))?.root;
    if (!isCredentialPath(path, root) && !IN_HOME.some((place) => `${path}/`.includes(`/${place}/`))) return;
    for (const blob of blobsOf(changes)) secrets.add(blob);
  };
  for await (const [path, changes] of unhurried(changed)) note(path, changes);
  for (const { root, objects } of stores) {
    const last = steps.findLast((step) => step.root === root);
    const same = last ? await objects.holding(last.before, blobs) : [];
    for await (const [path, change] of unhurried(same)) note(below(toBytePath(root), path), [change]);
  }
  return secrets;
}
