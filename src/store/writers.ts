import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/**
 * The lock can be taken from a holder that is paused or slow, so it alone does not keep two writers apart. Each writer
 * registers its temporary file and deletes every other registered one: the overtaken writer's rename then fails.
 * Only registered names are deleted, because people's backups are named just like them.
 */
export function overtakeOthers(file: string, ownTemporary: string): void {
  const registry = registryOf(file);
  mkdirSync(registry, { recursive: true, mode: 0o700 });
  writeFileSync(join(registry, basename(ownTemporary)), "", { mode: 0o600 });
  for (const name of readdirSync(registry)) {
    if (name === basename(ownTemporary) || !name.startsWith(`${basename(file)}.`)) continue;
    rmSync(join(dirname(file), name), { force: true });
    unregister(file, name);
  }
}

export function unregister(file: string, temporary: string): void {
  rmSync(join(registryOf(file), basename(temporary)), { force: true });
}

const registryOf = (file: string): string => join(dirname(file), `.${basename(file)}.writers`);
