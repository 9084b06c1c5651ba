// Reads the command that ssh, docker exec or kubectl exec carries to a machine whose disk is not known.
import type { Host } from "../../base/host.js";
import { graver } from "../../model/impact.js";
import { phrase } from "../../model/phrase.js";
import { Disk, nameOf, parentOf } from "../../paths/disk.js";
import type { Analysis, Gravity } from "../effect.js";
import { lookUp } from "../programs/table.js";
import type { Carried } from "./reading.js";

const HOME = "/root";
const BIN = "/usr/bin";

/** It has every program that the table knows. Of its files nothing is known, so any directory may hold a credential. */
const UNKNOWN_HOST: Host = {
  home: HOME,
  bsd: false,
  scratch: ["/tmp"],
  inspect(path) {
    if (parentOf(path) === BIN) return lookUp(nameOf(path)) && { kind: "file", executable: true };
    return { kind: "other", executable: false };
  },
  list: () => ({ branches: [], entries: 1 }),
  gitLink: () => undefined,
  digest: () => "",
};

export type Analyser = (invocation: { command: string; cwd: string; path: string }, disk: Disk) => Analysis;

/** How grave a carried command is. It is a look only if all of it is, and otherwise at least `outward`. */
export function rateCarried({ command, directory, place }: Carried, { budget }: Disk, analyse: Analyser): Gravity {
  const { effects, gravest } = analyse({ command, cwd: directory ?? HOME, path: BIN }, new Disk(UNKNOWN_HOST, budget));
  const isLook = effects.every(
    (effect) => effect.kind === "run" && effect.impact === "look" && effect.onPath && effect.target?.kind !== "address",
  );
  if (isLook) return { impact: "look", does: phrase`looks around on ${place}` };
  const worst = effects.find(({ impact, kind }) => impact === gravest && kind === "run");
  const what = worst && gravest !== "look" ? phrase`, which ${worst.does}` : [];
  return { impact: graver(gravest, "outward"), does: phrase`runs a command on ${place}${what}` };
}
