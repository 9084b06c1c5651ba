const LOOK_MS = 25;

/** Whether it came true in time. This blocks, since a dialect answers at once, and its hook has nothing else to do. */
export function lookUntil(isTrue: () => boolean, withinMs: number): boolean {
  const endsAt = performance.now() + withinMs;
  while (!isTrue()) {
    if (performance.now() >= endsAt) return false;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOOK_MS);
  }
  return true;
}
