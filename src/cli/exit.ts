import { codeOf } from "../base/error.js";

/** From sysexits.h. */
export const EXIT = { failed: 1, usage: 64, noDaemon: 69, expired: 75, denied: 77, config: 78 } as const;

export function exitStatusFor(error: unknown): number {
  const code = codeOf(error) ?? "";
  if (/^(usage|bad_request|too_large)$/.test(code)) return EXIT.usage;
  if (/^(no_daemon|connection_lost|unavailable)$/.test(code)) return EXIT.noDaemon;
  return /^(config|policy|state)_/.test(code) ? EXIT.config : EXIT.failed;
}
