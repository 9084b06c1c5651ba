import type { FileFacts, Host } from "../base/host.js";

/** Asks about each path once. For commands that have all arrived already, and must not be kept for later ones. */
export function remembering(host: Host): Host {
  const known = new Map<string, FileFacts | undefined>();
  return {
    home: host.home,
    bsd: host.bsd,
    scratch: host.scratch,
    gitLink: (file) => host.gitLink(file),
    list: (directory, limit) => host.list(directory, limit),
    digest: (path, maxBytes) => host.digest(path, maxBytes),
    inspect(path) {
      if (!known.has(path)) known.set(path, host.inspect(path));
      return known.get(path);
    },
  };
}
