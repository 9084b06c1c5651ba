// Which variables a confined command gets.
import { findSecrets } from "../../base/secrets.js";
import type { Environment } from "../setting.js";
import { withoutCredentials } from "./formats.js";
import { isHarmlessToGit } from "./git-config.js";

const MAX_NAMED = 6;
const MAX_REMEMBERED = 2000;

/** These are tried on a name in capitals, with `_` between its words. */
const NAMES_SECRET =
  /(TOKEN|SECRETS?|PASSW(OR)?DS?|PASSPHRASE|CREDENTIALS?|(API|ACCESS|SECRET|PRIVATE|AUTH)KEY|SSHPASS)\d*(_|$)|(^|_)(KEYS?|PASS|PWD?|AUTH|AUTHORIZATION|BEARER|CREDS|PAT|JWT|COOKIES?|DSN|SALT|MNEMONIC|TOKENS)\d*(_|$)|WEBHOOK|^(BW|OP)_SESSION|_HEADERS$/;
const ONLY_ABOUT_SECRET =
  /_(LIMIT|TTL|LENGTH|SIZE|COUNT|TYPE|METHOD|MODE|ENABLED|TIMEOUT|EXPIRY|EXPIRES_IN|ALGORITHM|PROVIDER|BACKEND|DOMAIN|ISSUER|AUDIENCE|HOST|PORT|NAME|PREFIX|DIR)$|(AUTH|TOKEN)_(URL|ENDPOINT)$|(PUBLIC|PUBLISHABLE|INTEGRITY)_KEYS?$|MAX_\w*TOKENS$/;
const ALWAYS_KEPT = /^(PATH|HOME|PWD|OLDPWD)$/;
/** These lead to the host's sockets, or speak for sayso or an agent. No project's command misses them. */
const OF_HOST =
  /^(ACTIONS_ID_TOKEN_|DBUS_|VSCODE_(IPC|GIT)|SSH_AGENT|GPG_AGENT|GNOME_KEYRING|TMUX(_PANE)?$|STY$|(WAYLAND_)?DISPLAY$|XAUTHORITY$|SESSION_MANAGER$|NVIM$|KITTY_LISTEN|GIT_CONFIG_GLOBAL$)|(_SOCKET|SOCK)$|ASKPASS|^(SAYSO|CLAUDE)_\w*TOKEN/;
const HOLDS_SECRET = /PRIVATE KEY|^unix:|https?:\/\/[^/\s]+@|\b(password|pwd|accountkey) *=/i;
const LOOKS_RANDOM = /^(?=.*[a-z])(?=.*[A-Z])(?=(.*\d){3})[A-Za-z\d+]{32,}={0,2}$/;
/** A port on this machine may be a tunnel to anywhere, so its password stays only if anybody would guess it. */
const LOCAL_DATABASE =
  /^[\w+:]+:\/\/(\w*):(\1|postgres|mysql|root|password|secret|test|dev|guest|example)@(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/[\w-]*)?(\?(sslmode|schema)=\w+)?$/;
const NAMES_REGISTRY = /(REGISTRY|INDEX(_URL)?|GOPROXY|FIND_LINKS)$/i;

/** What the command gets for a variable, if anything. */
function harmlessValue(name: string, value: string): string | undefined {
  const spelled = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toUpperCase();
  if (OF_HOST.test(name)) return undefined;
  if (ALWAYS_KEPT.test(name) || /^(true|false|yes|no|on|off|[01]|)$/i.test(value)) return value;
  if (LOCAL_DATABASE.test(value)) return value;
  if (NAMES_SECRET.test(spelled) && !ONLY_ABOUT_SECRET.test(spelled)) return undefined;
  if (NAMES_REGISTRY.test(name) && /https?:/.test(value)) return withoutCredentials(value);
  const isSecret = HOLDS_SECRET.test(value) || (value.length < 500 && LOOKS_RANDOM.test(value));
  return isSecret || findSecrets(value).length > 0 ? undefined : value;
}

const judged = new Map<string, string | undefined>();

export function withoutSecrets(env: Environment): Environment {
  if (judged.size > MAX_REMEMBERED) judged.clear();
  const kept: Environment = {};
  for (const [name, given] of Object.entries(env)) {
    const key = `${name}=${given}`;
    if (!judged.has(key))
      judged.set(key, /^GIT_CONFIG_(KEY|VALUE)_/.test(name) ? undefined : harmlessValue(name, given));
    const value = judged.get(key);
    if (value !== undefined) kept[name] = value;
  }
  return env.GIT_CONFIG_COUNT ? { ...kept, ...gitVariables(env) } : kept;
}

/** Git refuses to start if one of its numbered settings is missing, so those that stay are numbered again. */
function gitVariables(env: Environment): Environment {
  const numbers = Object.keys(env)
    .flatMap((name) => /^GIT_CONFIG_KEY_(\d+)$/.exec(name)?.[1] ?? [])
    .map(Number);
  const kept = numbers
    .filter((number) => number < Number(env.GIT_CONFIG_COUNT))
    .sort((first, second) => first - second)
    .map((number) => [env[`GIT_CONFIG_KEY_${number}`] ?? "", env[`GIT_CONFIG_VALUE_${number}`] ?? ""] as const)
    .filter(([key, value]) => isHarmlessToGit(key.toLowerCase(), value));
  const pairs = kept.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(kept.length) };
}

/** A sentence on the variables that a failed command may have missed. Those that it mentions come first. */
export function missedVariables(env: Environment, command: string): string[] {
  const kept = withoutSecrets(env);
  const changed = Object.keys(env).filter((name) => kept[name] !== env[name] && !name.startsWith("GIT_CONFIG_"));
  const mentioned = changed.filter((name) => command.includes(name));
  const names = [...new Set([...mentioned, ...changed.filter((name) => !OF_HOST.test(name)).sort()])];
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.length > 0 ? [`It did not get the secrets in ${names.slice(0, MAX_NAMED).join(", ")}${more}.`] : [];
}
