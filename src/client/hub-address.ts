// Which hub a requester uses, if any.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SaysoError } from "../base/error.js";
import type { ProxySetting } from "../base/proxy-variables.js";
import { checkStateDir } from "../base/state-dir.js";

/** Where a job on GitHub Actions gets its tokens, and what it shows there. */
export interface TokenMint {
  url: string;
  token: string;
}

export interface HubAddress {
  /** Tried in turn, since all but one may be standing by. */
  urls: string[];
  /** Empty if there is a `mint`. */
  token: string;
  mint?: TokenMint;
  /** The file of the certificate to trust, in place of the public authorities. */
  ca?: string;
  /** Default: this process's variables. */
  proxy?: ProxySetting;
}

export interface HubOptions {
  /** A hub's URL, or several with commas between. Default: SAYSO_URL, else what `sayso join` saved, else no hub. */
  url?: string;
  /** Default: SAYSO_TOKEN. */
  token?: string;
  /** Used if there is no token. Default: the two ACTIONS_ID_TOKEN_REQUEST variables of GitHub Actions. */
  mint?: TokenMint;
  /** The file of the certificate that the hub is trusted by, if no public authority signed it. Default: SAYSO_CA. */
  ca?: string;
  /** The proxy's `url`, and the hosts to reach without it. `{}` is no proxy. Default: HTTPS_PROXY and NO_PROXY. */
  proxy?: ProxySetting;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Where `sayso join` saves the address. */
export const hubFile = (stateDir: string): string => join(stateDir, "hub.json");

/** Whether this machine's agents ask a hub, be its address usable or not. */
export const usesHub = (stateDir: string): boolean => !!process.env.SAYSO_URL?.trim() || existsSync(hubFile(stateDir));

export function mintInEnvironment(): TokenMint | undefined {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: token } = process.env;
  return url && token ? { url, token } : undefined;
}

/** Undefined if the requester uses the daemon in its state directory. */
export function findHub(stateDir: string, given: HubOptions = {}): HubAddress | undefined {
  const hub = givenOrSavedHub(stateDir, given);
  return hub && { ...hub, proxy: given.proxy };
}

function givenOrSavedHub(stateDir: string, given: HubOptions): HubAddress | undefined {
  const { SAYSO_URL, SAYSO_TOKEN, SAYSO_CA } = process.env;
  const url = given.url || SAYSO_URL?.trim();
  if (!url) return savedHub(stateDir);
  const token = given.token ?? SAYSO_TOKEN;
  // Some agents hide every variable that looks like a secret. A saved token goes only to the URLs that it was saved for.
  const saved = token ? undefined : savedHub(stateDir);
  if (saved && checkedUrls(url).every((each) => saved.urls.includes(each))) return saved;
  return toHubAddress({ url, token, mint: given.mint ?? mintInEnvironment(), ca: given.ca ?? SAYSO_CA });
}

export function savedHub(stateDir: string): HubAddress | undefined {
  const file = hubFile(stateDir);
  if (!existsSync(file)) return undefined;
  checkStateDir(stateDir);
  try {
    const saved = JSON.parse(new TextDecoder().decode(readFileSync(file)));
    // On a runner that is used again, the saved mint may be an earlier job's.
    return toHubAddress({ ...saved, mint: saved.mint && (mintInEnvironment() ?? saved.mint) });
  } catch (error) {
    // The parser's message quotes the text, which holds the token.
    const cause = error instanceof SyntaxError ? "it is not JSON" : messageOf(error);
    throw new SaysoError("config_invalid", `${file} cannot be used: ${cause}`, "run sayso join again");
  }
}

export function toHubAddress({ url = "", token = "", mint, ca }: HubOptions): HubAddress {
  const urls = checkedUrls(url);
  if (mint && !token.trim()) return { urls, token: "", mint: checkedMint(mint), ca: ca?.trim() || undefined };
  if (!/^[!-~]+$/.test(token.trim())) {
    const problem = token.trim() ? "the token has a character that no token has" : "there is a hub's URL but no token";
    throw new SaysoError(
      "config_env_missing",
      problem,
      process.env.GITHUB_ACTIONS
        ? "give the job the permission `id-token: write`, and run `sayso join` first if the agent hides variables"
        : "set SAYSO_TOKEN to what `sayso machines add` printed, or run `sayso join` if the agent hides that variable",
    );
  }
  return { urls, token: token.trim(), ca: ca?.trim() || undefined };
}

function checkedMint(mint: TokenMint): TokenMint {
  const url = URL.canParse(mint.url) ? new URL(mint.url) : undefined;
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname))) return mint;
  throw new SaysoError("config_invalid", "ACTIONS_ID_TOKEN_REQUEST_URL must be an https URL");
}

function checkedUrls(list: string): string[] {
  const urls = list.split(",").flatMap((text) => (text.trim() ? checkedUrl(text.trim()) : []));
  if (urls.length === 0) throw new SaysoError("config_invalid", "the hub's URL is empty");
  return urls;
}

/** No error repeats the text, which could be a token in the wrong place. */
function checkedUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new SaysoError("config_invalid", "a hub's URL must look like https://hub.example.com:7298");
  }
  if (url.protocol === "http:" && !LOOPBACK.test(url.hostname)) {
    throw new SaysoError("config_invalid", `sayso sends no token over plain HTTP to ${url.host}`, "use https://");
  }
  return url.href.replace(/\/+$/, "");
}
