/** Unique rather than secret, so node:crypto need not be loaded. */
export function uniqueId(): string {
  return `${process.pid}-${Date.now().toString(36)}-${Math.random().toString(36).slice(2)}`;
}
