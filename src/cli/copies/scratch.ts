import { mkdtempSync, rmSync } from "node:fs";
import { INTERRUPTS } from "../exit.js";

/** Lends a new private directory. It will hold secrets, so an interrupt removes it too. */
export async function withScratch<T>(prefix: string, work: (directory: string) => T | Promise<T>): Promise<T> {
  const directory = mkdtempSync(prefix);
  const clear = (): void => {
    rmSync(directory, { recursive: true, force: true });
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    clear();
    process.kill(process.pid, signal);
  };
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  try {
    return await work(directory);
  } finally {
    clear();
  }
}
