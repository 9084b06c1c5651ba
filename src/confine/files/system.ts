// The system's directories, which every command may read.
import { accessSync, constants } from "node:fs";
import { isCredentialName } from "../../base/credential-names.js";
import { MINUTE } from "../../base/duration.js";
import { childOf } from "../../paths/disk.js";
import { show } from "./links.js";
import { entriesOf, ifReachable, search, statOf } from "./look.js";
import type { Mount } from "./mounts.js";

const DIRECTORIES = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix /snap /sys /run/current-system
  /home/linuxbrew /var/lib/dpkg /var/cache/fontconfig`.split(/\s+/);
/** Where the system keeps keys and passwords, and how deep. */
const SEARCHED = { "/etc": 8, "/usr/local/etc": 4, "/usr/src": 2, "/opt": 3 };
const MAX_ENTRIES = 100_000;

let known: { until: number; mounts: Mount[]; secrets: string[] } | undefined;

/** `secrets` are the files that this user may read and others may not, such as /etc/shadow for root. */
export function system(): { mounts: Mount[]; secrets: string[] } {
  if (!known || Date.now() > known.until) {
    const mounts = DIRECTORIES.flatMap((directory) => show("read", directory));
    const secrets = Object.entries(SEARCHED).flatMap(([root, depth]) => privateFilesIn(root, depth));
    known = { until: Date.now() + MINUTE, mounts, secrets };
  }
  return known;
}

/** What is private in a directory of the system's. Names say little here, where every certificate ends in `.pem`. */
export function privateFilesIn(root: string, maxDepth: number): string[] {
  return search(root, MAX_ENTRIES, (path, entry, depth) => {
    if (entry.isSymbolicLink()) return "skip";
    const forOthers = constants.S_IROTH | (entry.isFile() ? 0 : constants.S_IXOTH);
    const isPublic = ((statOf(path)?.mode ?? 0) & forOthers) > 0 && !(entry.isFile() && isEnvFile(entry.name));
    if (isPublic) return depth < maxDepth && entry.name !== "node_modules" ? "enter" : "skip";
    return ifReachable(() => accessSync(path, constants.R_OK) ?? true) ? "take" : "skip";
  }).found;
}

const isEnvFile = (name: string): boolean => name.startsWith(".env") && isCredentialName(name);

/** The tickets and cookies that the system itself keeps in a temporary directory. */
export function loginsIn(scratch: string): string[] {
  const logins = entriesOf(scratch).filter(({ name }) => /^(krb5cc_|x509up_|\.?xauth|serverauth\.)/.test(name));
  return logins.map(({ name }) => childOf(scratch, name));
}
