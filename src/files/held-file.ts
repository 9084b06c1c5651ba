import { statSync } from "node:fs";

/** A file that this process keeps open. It stays usable after it is deleted or replaced, so only its path can tell. */
export class HeldFile {
  private readonly identity: string | undefined;

  constructor(readonly path: string) {
    this.identity = identityOf(path);
  }

  isInPlace(): boolean {
    return identityOf(this.path) === this.identity;
  }
}

function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino}`;
}
