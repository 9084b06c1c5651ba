// Tells a credential by what its name suggests. No list of them is ever complete, so most of these are shapes.

const list = (text: string): string => text.trim().split(/\s+/).join("|");

/** Whatever is in these places of a home directory is a credential. */
export const IN_HOME =
  `.ssh .aws .azure .gnupg .kube .docker/config.json .config/gh .config/glab-cli .config/hub .config/gcloud .config/op
  .config/rclone .config/doctl .config/sops .config/stripe .config/github-copilot .config/containers/auth.json .oci .kaggle
  .fly/config.yml .m2/settings.xml .gradle/gradle.properties .bundle/config .yarnrc.yml .password-store .local/share/keyrings
  Library/Keychains`.split(/\s+/);

const WHOLE_NAMES = list(String.raw`
  \.env(rc)?([._-].+)? .+\.env env\.(local|prod\w*|staging|dev\w*) \.flaskenv \.dev\.vars(\..+)?
  [._]netrc \.npmrc \.pypirc \.pgpass \.my(login)?\.cnf \.htpasswd \.s3cfg \.boto \.dockercfg \.authinfo \.terraformrc
  \.sentryclirc \.databrickscfg \.\w+_history \.?auth\.json local\.settings\.json wp-config\.php key(store)?\.properties
  id_[a-z\d_-]+ .+[._-](rsa|dsa|ecdsa|ed25519) .+\.tf(state|vars)(\..+)?
  .+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|ovpn|kubeconfig|secrets?|token)(\.(bak|old|orig))?`);
const IS_CREDENTIAL = new RegExp(`^(${WHOLE_NAMES})$`);
/** Such a file shows the form of a credential, and holds none. */
const IS_PUBLIC =
  /[._-](example|sample|template|tmpl|dist|defaults?|schema)s?(\.|$)|^(example|sample)[._-]|\.(pub|d\.ts|md)$/;
/** Source code is about secrets far more often than it holds one, so only data goes by its words. */
const IS_DATA = /^\.?[^.]+$|\.(json|ya?ml|toml|ini|cfg|conf|cnf|txt|xml|properties|csv|plist|enc|db|sh|bak|local)$/;
const THINGS = list(`
  secrets? credentials? creds passwords? pass(phrase)? token cookies kubeconfig service-?account(-key)? adminsdk(-\\w+)*
  (api|access|private|secret|master|signing|deploy|encryption|license|ssh|sa|gcp|aws)-?keys? key`);
const QUALIFIERS = list("\\d\\w* prod production staging dev development local test backup old new file");
/** The last noun says what a file is: `db_password` is one, and `password-reset.json` is not. */
const NAMES_SECRET = new RegExp(`(^|-)(${THINGS})(-(${QUALIFIERS}))*$`);
const HOLDS_SECRETS = /^(\.?(secrets?|credentials|creds)|\.(ssh|gnupg|aws))$/;
const OF_SYSTEM =
  /^\/(private\/)?etc\/(g?shadow-?|master\.passwd|ssh\/ssh_host_\w+_key|(ssl|pki\/tls)\/private(\/.*)?|wireguard(\/.*)?|mysql\/debian\.cnf|kubernetes\/[\w-]+\.conf|rancher\/k3s\/k3s\.yaml)$|^\/(proc|dev)\/(.+\/)?environ$|^\/(var\/)?run\/(secrets|credentials)(\/|$)/;
/** What a glob's wildcards are tried with, to see whether it is meant to pick a credential. */
const USUAL_NAMES = ".env .env.local .env.production id_rsa id_ed25519".split(" ");
const MAX_NAME_LENGTH = 255;

function saysSecret(name: string): boolean {
  // A script that handles secrets is code, unless it is called just that.
  if (!IS_DATA.test(name) || (name.endsWith(".sh") && !/^\.?(secrets?|credentials)\.sh$/.test(name))) return false;
  return name.split(".").some((part) => NAMES_SECRET.test(part.replace(/[\s_]+/g, "-")));
}

/** Whether a file of this name holds keys, tokens or passwords. */
export function isCredentialName(name: string): boolean {
  const lower = name.toLowerCase();
  return name.length <= MAX_NAME_LENGTH && !IS_PUBLIC.test(lower) && (IS_CREDENTIAL.test(lower) || saysSecret(lower));
}

/** Whether a path is a credential's, by the names in it. Those of `root` and above say nothing of what is below. */
export function isCredentialPath(path: string, root = ""): boolean {
  const names = path.slice(root.length).toLowerCase().split("/");
  const name = names.at(-1) ?? "";
  const liesAmongSecrets = names.slice(0, -1).some((directory) => HOLDS_SECRETS.test(directory));
  return (
    OF_SYSTEM.test(path) || isCredentialName(name) || (liesAmongSecrets && IS_DATA.test(name) && !IS_PUBLIC.test(name))
  );
}

/** Whether a glob on names, such as `.env*` or `*secret*`, is meant to pick credentials. */
export function picksCredentials(glob: string, fits: (name: string) => boolean): boolean {
  if (!/[^*?.]/.test(glob)) return glob.startsWith(".") && USUAL_NAMES.some(fits);
  const filled = ["", "x"].map((text) => glob.replace(/\*+/g, text).replaceAll("?", "x"));
  return filled.some(isCredentialName) || USUAL_NAMES.some(fits);
}

const SECRET_WORD =
  /secret|passw|pwd|token|credential|bearer|authorization|(?<![a-z])(keys?|pass|dsn)(?![a-z])|(api|access|private).{0,3}key|(database|db|redis|mongo(db)?).?ur[il]|connection.?string|(postgres(ql)?|mysql|mongodb):|akia|gh[pos]_|xox[bp]|\bsk[-_]|-----/i;

/** Whether the lines that a search for this pattern finds in a credential would give it away. */
export function seeksSecrets(pattern: string): boolean {
  // A pattern with no word in it, such as `.` or `=`, finds every line.
  return SECRET_WORD.test(pattern) || /^[\^$.*+=\\ wS]*$/.test(pattern);
}
