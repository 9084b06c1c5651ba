const GRACE_MS = 500;

/** The chat SDKs leave timers and sockets behind, which would keep a finished command alive. */
export function exitSoon(): void {
  setTimeout(() => process.stdout.write("", () => process.exit()), GRACE_MS).unref();
}
