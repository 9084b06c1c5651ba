// The user's settings for tools. A confined command gets a copy with only the keys that are known to be harmless.
import { anyOf, words } from "../../base/word-lists.js";
import type { Mount } from "../files/mounts.js";
import { lines, type SettingsFormat, toml, withoutCredentials, xml, yaml } from "./formats.js";
import type { Survey } from "./survey.js";

const keys = (list: string): RegExp => anyOf(list, "i");

const NPM =
  keys(`(@.+:)?registry replace-registry-host cache prefix cafile strict-ssl (store|cache|state)-dir cache-folder
  yarn-offline-mirror (prefer-)?offline ignore-\\w+ save(-\\w+)? legacy-peer-deps strict-peer-\\w+ engine-strict package-lock
  lockfile-version audit(-level)? fund progress loglevel color update-notifier fetch-[\\w-]+ network-\\w+ maxsockets before
  min(imum)?-release-age[\\w-]* allow-\\w+ init[.-][\\w.-]+ (omit|include)(\\[\\])? install-\\w+ script-shell python disturl
  node-linker shamefully-hoist auto-install-peers package-import-method sign-git-\\w+ [\\w-]+[_-](mirror|binary[_-](host|site))`);
const YARN =
  keys(`(npmScopes\\..+\\.)?npmRegistryServer enable\\w+ nodeLinker nmMode (global|cache)Folder httpsCaFilePath
  http(Timeout|Retry) unsafeHttpWhitelist npmMinimalAgeGate defaultSemverRangePrefix compressionLevel checksumBehavior
  registry registries\\..+ (store|cache)Dir ignoreScripts minimumReleaseAge\\w* save\\w+`);
const PIP =
  keys(`(extra[_-])?index[_-]url index find[_-]links trusted[_-]host cert cache[_-]dir (default[_-])?timeout retries
  no[_-][\\w-]+ (only|prefer)[_-]binary require[_-]\\w+ disable-pip-version-check break-system-packages progress-bar user`);
const UV =
  keys(`(pip\\.)?((extra-)?index-url|find-links|index-strategy|no-[\\w-]+|require-hashes|exclude-newer) cache-dir
  index\\.(name|url|default|explicit|format) offline native-tls link-mode python-(preference|downloads) allow-insecure-host`);
const POETRY = keys("(virtualenvs|installer|solver)\\..+ repositories\\..+\\.url cache-dir");
const CONDA = keys(
  "(default_|custom_)?channels(\\..+)? channel_(alias|priority) envs_dirs ssl_verify solver auto_\\w+",
);
const CARGO = keys(`(alias|profile|term|target|source|unstable|resolver|cargo-new)\\..+ build\\.(?!(target|build)-dir).+
  registries\\..+\\.(index|protocol) registry\\.default net\\.(retry|offline|git-fetch-with-cli)
  http\\.(cainfo|timeout|multiplexing|check-revoke|low-speed-limit)`);
const GO =
  keys(`GO(PROXY|PRIVATE|NOPROXY|NOSUMDB|SUMDB|INSECURE|FLAGS|PATH|BIN|MODCACHE|CACHE|TOOLCHAIN|111MODULE|VCS|OS|ARCH)
  GOEXPERIMENT CGO_\\w+ CC CXX`);
const MAVEN = keys(`localRepository offline interactiveMode pluginGroups\\.pluginGroup activeProfiles\\.activeProfile
  mirrors\\.mirror\\.\\w+ profiles\\.profile\\.(id|(activation|repositories|pluginRepositories)\\..+|properties\\.maven\\.compiler\\..+)`);
const GRADLE =
  keys(`org\\.gradle\\.(jvmargs|daemon|parallel|caching|console|configur[\\w.-]+|(java|workers|vfs|warning|logging)\\..+)
  kotlin\\.(code\\.style|incremental|daemon\\.jvmargs) android\\.(useAndroidX|enableJetifier)`);

/** The tool, its files, their format, and the keys to keep. Where two files set a key, the later one counts. */
const SETTINGS: [string, string, SettingsFormat, RegExp][] = [
  ["npm", "~/.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig", lines, NPM],
  ["npm", "$XDG_CONFIG_HOME/pnpm/rc ~/.yarnrc", lines, NPM],
  ["npm", "~/.yarnrc.yml $XDG_CONFIG_HOME/pnpm/config.yaml", yaml, YARN],
  [
    "bun",
    "~/.bunfig.toml",
    toml,
    keys("install\\.((registry|scopes\\.[^.]+)(\\.url)?|exact|minimumReleaseAge) telemetry"),
  ],
  ["pip", "~/.pip/pip.conf $XDG_CONFIG_HOME/pip/pip.conf $PIP_CONFIG_FILE", lines, PIP],
  ["uv", "$XDG_CONFIG_HOME/uv/uv.toml $UV_CONFIG_FILE", toml, UV],
  ["poetry", "$XDG_CONFIG_HOME/pypoetry/config.toml", toml, POETRY],
  ["conda", "~/.condarc", yaml, CONDA],
  ["cargo", "$CARGO_HOME/config $CARGO_HOME/config.toml", toml, CARGO],
  ["go", "$XDG_CONFIG_HOME/go/env $GOENV", lines, GO],
  ["mvn", "~/.m2/settings.xml", xml, MAVEN],
  ["mvn", "~/.m2/toolchains.xml", xml, /^toolchain\.(type|provides\.\w+|configuration\.jdkHome)$/],
  ["gradle", "$GRADLE_USER_HOME/gradle.properties", lines, GRADLE],
  ["mise", "$XDG_CONFIG_HOME/mise/config.toml", toml, /^tools\.|^settings\.(experimental|idiomatic|trusted)/],
  ["asdf", "~/.tool-versions ~/.asdfrc", lines, /^[a-z][\w-]*$/],
  [
    "versions",
    "~/.nvmrc ~/.node-version ~/.python-version ~/.ruby-version $XDG_CONFIG_HOME/uv/.python-version",
    lines,
    /^$/,
  ],
];
const CA_VARIABLES =
  words(`$SSL_CERT_FILE $NODE_EXTRA_CA_CERTS $REQUESTS_CA_BUNDLE $CURL_CA_BUNDLE $PIP_CERT $GIT_SSL_CAINFO
  $CARGO_HTTP_CAINFO $npm_config_cafile $NPM_CONFIG_CAFILE $AWS_CA_BUNDLE $DENO_CERT $NIX_SSL_CERT_FILE $SSL_CERT_DIR`);
const NAMES_CA = /\.(cafile|cert|cainfo|httpsCaFilePath|ssl_verify)$/;
const IS_LOGIN = /auth|token|passw|credential|^servers\./i;

export interface Copies {
  /** By the path at which the tool looks for each. */
  texts: Map<string, string>;
  /** By the tool and the key, as in `npm.cache`. */
  values: Map<string, { value: string; file: string }>;
  /** The files that had a credential taken out. */
  stripped: Set<string>;
}

export async function copySettings(survey: Survey): Promise<Copies> {
  const copies: Copies = { texts: new Map(), values: new Map(), stripped: new Set() };
  for (const [tool, spellings, format, harmless] of SETTINGS) {
    for (const file of words(spellings).flatMap((spelling) => survey.expand(spelling) ?? [])) {
      const text = survey.read(file);
      if (text === undefined) continue;
      const sieve = (key: string, given: string): string | undefined => {
        const value = harmless.test(key) ? withoutCredentials(given) : undefined;
        if (value === undefined ? IS_LOGIN.test(key) : value !== given) copies.stripped.add(file);
        if (value) copies.values.set(`${tool}.${key}`, { value: value.replace(/^["']|["']$/g, ""), file });
        return value;
      };
      try {
        copies.texts.set(file, await format(text, sieve));
      } catch {
        copies.texts.set(file, unreadable(file));
      }
    }
  }
  return copies;
}

/** No tool can parse this. With no settings at all, it would go on without the user's registry or signature. */
export const unreadable = (file: string): string => `]] sayso could not parse ${file}\n`;

/** The certificates of the authorities that the user trusts, without any key that is kept beside them. */
export function authorities(survey: Survey, { values, texts }: Copies): Mount[] {
  const named = [...values].flatMap(([key, { value }]) => (NAMES_CA.test(key) ? value : []));
  return [...CA_VARIABLES, ...named].flatMap((spelling): Mount[] => {
    const path = survey.expand(spelling);
    const route = path === undefined ? undefined : survey.follow(path);
    if (!path || !route || route.isPlanted) return [];
    if (spelling === "$SSL_CERT_DIR") {
      const isStore = !survey.isPrivate(route.real) && survey.list(route.real).some((name) => /^\w{8}\.0$/.test(name));
      return isStore ? [...route.links, { kind: "read", path: route.real }] : [];
    }
    const text = survey.read(path) ?? "";
    const certificates = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
    if (!certificates) return [];
    if (!text.includes("PRIVATE KEY")) return [...route.links, { kind: "read", path: route.real }];
    texts.set(path, `${certificates.join("\n")}\n`);
    return [];
  });
}
