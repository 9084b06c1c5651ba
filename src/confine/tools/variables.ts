import { findSecrets } from "../../base/secrets.js";
import type { Environment } from "../setting.js";

/** The environment without what looks like a secret. */
export function withoutSecrets(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => findSecrets(`${name}=${value}`).length === 0),
  );
}
