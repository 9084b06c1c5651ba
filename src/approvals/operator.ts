import { userInfo } from "node:os";
import type { Actor } from "../model/actor.js";

/** The user that this process runs as. */
export function localOperator(via: string): Actor {
  try {
    return { name: userInfo().username, via };
  } catch {
    // A container may have no name for its user.
    return { name: `uid ${process.getuid?.()}`, via };
  }
}
