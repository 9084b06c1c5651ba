// The system's directories, which every command may read.
import { accessSync, constants } from "node:fs";
import { MINUTE } from "../../base/duration.js";
import { show } from "./links.js";
import { ifReachable, search, statOf } from "./look.js";
import type { Mount } from "./mounts.js";

const DIRECTORIES = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix /snap /sys /run/current-system
  /home/linuxbrew /var/lib/dpkg /var/cache/fontconfig`.split(/\s+/);
/** Where the system keeps keys and passwords, and how deep. */
const SEARCHED = { "/etc": 8, "/usr/local/etc": 4, "/opt": 2 };
const MAX_ENTRIES = 100_000;

let known: { until: number; mounts: Mount[]; secrets: string[] } | undefined;

/** `secrets` are the files that this user may read and others may not, such as /etc/shadow for root. */
export function system(): { mounts: Mount[]; secrets: string[] } {
  if (!known || Date.now() > known.until) {
    const mounts = DIRECTORIES.flatMap((directory) => show("read", directory));
    known = { until: Date.now() + MINUTE, mounts, secrets: findSecrets() };
  }
  return known;
}

function findSecrets(): string[] {
  return Object.entries(SEARCHED).flatMap(([root, maxDepth]) => {
    return search(root, MAX_ENTRIES, (path, entry, depth) => {
      if (entry.isSymbolicLink()) return "skip";
      const isPublic = ((statOf(path)?.mode ?? 0) & (constants.S_IROTH | (entry.isFile() ? 0 : constants.S_IXOTH))) > 0;
      if (isPublic && entry.name !== ".env") return depth < maxDepth ? "enter" : "skip";
      return ifReachable(() => accessSync(path, constants.R_OK) ?? true) ? "take" : "skip";
    }).found;
  });
}
