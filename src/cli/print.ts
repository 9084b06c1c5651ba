/** Waits for the reader, so that long output does not pile up in memory. False once the reader has gone. */
export function print(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}
