import { existsSync } from "node:fs";

/** Only root can write here. A PATH may lead into a project, where confined code could plant a program. */
export const SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin";

export function findSystemProgram(name: string): string | undefined {
  return SYSTEM_PATH.split(":")
    .map((directory) => `${directory}/${name}`)
    .find((path) => existsSync(path));
}
