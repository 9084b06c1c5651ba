// Where `sayso join` gets its token: from whoever runs it, from an earlier join, or by a code.
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../base/duration.js";
import { hasCode, SaysoError } from "../../base/error.js";
import { connectHub } from "../../client/hub.js";
import { type HubAddress, mintInEnvironment, savedHub } from "../../client/hub-address.js";
import { ensureStateDir, type Locations } from "../../config/state.js";
import { newToken } from "../../protocol/joining.js";
import { Dialog } from "../init/dialog.js";
import { joinByCode, readLabel } from "./join-by-code.js";

/** Input that has not ended by then may be a slow program's, or may never end, as under ssh. */
const INPUT_WAIT_MS = 2 * SECOND;

export async function findToken(
  locations: Locations,
  addressWith: (token: string) => HubAddress,
  options: { token?: string; name?: string },
): Promise<string> {
  const given = options.token ?? (process.env.SAYSO_TOKEN || undefined);
  if (given !== undefined) return given === "-" ? askForToken() : given;
  const label = readLabel(options.name);
  const earlier = earlierToken(locations, addressWith(newToken()).urls);

  const input = process.stdin.isTTY ? Promise.resolve("") : readText(process.stdin);
  const early = await Promise.race([input, sleep(INPUT_WAIT_MS, undefined, { ref: false })]);
  if (early) return early;
  const restOfInput = (): Promise<string> => {
    if (early === undefined) console.error("sayso: waiting for a token on standard input, or for its end");
    return input;
  };

  // A job on GitHub Actions needs no token, since it fetches its own.
  if (mintInEnvironment()) return restOfInput();
  if (earlier) {
    const piped = await restOfInput();
    if (piped) return piped;
    if (await isAccepted(addressWith(earlier), locations)) {
      console.log("This machine keeps the token that it has. To give it a new one, add: --token -");
      return earlier;
    }
  }

  // Nobody should type a code for a machine that cannot save its token.
  ensureStateDir(locations.stateDir);
  const tokenCame = new AbortController();
  input.then(
    (text) => text && tokenCame.abort(),
    () => undefined,
  );
  try {
    const token = (await joinByCode(addressWith, label, tokenCame.signal)) ?? (await restOfInput());
    if (token) return token;
  } catch (error) {
    if (tokenCame.signal.aborted) return await input;
    throw error;
  } finally {
    if (early === undefined) process.stdin.destroy();
  }
  if (process.stdin.isTTY) return askForToken();
  const remedy = "name yourself in its hub.enrol, or set SAYSO_TOKEN to what `sayso machines add` printed";
  throw new SaysoError("config_env_missing", "there is no token, and this hub gives out no joining codes", remedy);
}

async function askForToken(): Promise<string> {
  const dialog = new Dialog({});
  return dialog.canAsk
    ? dialog.secret("This machine's token, from `sayso machines add`", false)
    : readText(process.stdin);
}

/** A saved token goes only to the URLs that it was saved for. */
function earlierToken({ stateDir }: Locations, urls: string[]): string | undefined {
  try {
    const saved = savedHub(stateDir);
    return saved && urls.every((url) => saved.urls.includes(url)) ? saved.token : undefined;
  } catch (error) {
    // Joining again is how a damaged file is mended.
    if (hasCode(error, "config_invalid")) return undefined;
    throw error;
  }
}

async function isAccepted(address: HubAddress, locations: Locations): Promise<boolean> {
  try {
    await connectHub(address, locations).health();
    return true;
  } catch (error) {
    if (hasCode(error, "unauthorized")) return false;
    throw error;
  }
}
