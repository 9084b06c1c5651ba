import { setFlagsFromString } from "node:v8";

/**
 * Makes V8 collect garbage sooner, which costs some top speed. Left alone, it lets a busy daemon's heap grow to several
 * times what is in use. Setting the flags here makes them hold however the daemon was started.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=10");
  // The space for new objects would double until it is 32 MB or more.
  setFlagsFromString("--semi-space-growth-factor=1");
}
