import { findSecrets } from "../../base/secrets.js";
import { anyOf } from "../../base/word-lists.js";
import type { Arg } from "../arg.js";

const WORD = /^[\w.,:*+-]*$/;
// Some other encodings change how a shell reads quotes, and a path loads locale files.
const LOCALE = /^(C|POSIX|en_[A-Z]{2}|\w+\.utf-?8)?$/i;

/** Variables that cannot make a program run other code or write elsewhere, with the values for which that holds. */
const HARMLESS: [names: string, values: RegExp][] = [
  ["CI DEBUG NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE TERM NODE_ENV DEBIAN_FRONTEND", WORD],
  // To zsh, their values are arithmetic.
  ["COLUMNS LINES", /^\d*$/],
  ["PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONIOENCODING PYTHONHASHSEED PYTHONUTF8 PYTHONFAULTHANDLER", WORD],
  ["RUST_BACKTRACE CARGO_TERM_COLOR CGO_ENABLED GOOS GOARCH OMP_NUM_THREADS GIT_TERMINAL_PROMPT", WORD],
  ["RUST_LOG", /^[\w:=,-]*$/],
  [
    "NODE_OPTIONS",
    /^(--(max-old-space-size=\d+|no-warnings|no-deprecation|enable-source-maps|experimental-vm-modules) ?)*$/,
  ],
  ["TZ", /^(\w[\w/+-]*)?$/],
  ["LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME", LOCALE],
  ["PAGER GIT_PAGER GH_PAGER AWS_PAGER", /^(cat)?$/],
  ["GIT_EDITOR", /^(true|:)$/],
];

const harmless = new Map(HARMLESS.flatMap(([names, values]) => names.split(" ").map((name) => [name, values])));

/** Whether `NAME=value` changes nothing that a rule is about. */
export function isHarmless(name: string, { text, unknown }: Arg): boolean {
  return !unknown && !!harmless.get(name)?.test(text);
}

/** Variables whose value is a command that some program will run. */
export const HOLDS_COMMAND = /(PAGER|EDITOR|VISUAL|COMMAND|BROWSER|ASKPASS|EXTERNAL_DIFF|^GIT_SSH|^PS4|^LESSOPEN)$/;

/** The variables and shell options that change where `cd` or `~` leads. */
export const MISLEADING = /^(HOME|CDPATH|cdpath|PWD)\b|^(cdable_vars|autocd|physical|-P)$/;

/** Variables that change what the shell, the loader or an interpreter's start-up runs. */
const STEERING =
  anyOf(`PATH IFS ENV SHELL SHELLOPTS BASH\\w* ZSH\\w* ZDOTDIR POSIXLY_CORRECT GLOBIGNORE EXECIGNORE PS\\d PROMPT\\w* OLDPWD
  DIRSTACK LD_\\w+ DYLD_\\w+ GCONV_PATH LOCPATH LANG LC_\\w+ NODE_OPTIONS PERL5OPT RUBYOPT PYTHONSTARTUP PYTHONINSPECT
  \\w*JAVA_(TOOL_)?OPTIONS GIT_CONFIG\\w* GIT_EXEC_PATH RIPGREP_CONFIG_PATH TAR_OPTIONS npm_config_(script_shell|node_options)`);
/** Variables that bash or zsh gives a meaning of its own: many are arithmetic, and zsh ties `path` to PATH. */
const SHELLS_OWN =
  anyOf(`S?RANDOM SECONDS OPTIND OPTARG LINENO HIST\\w+ SAVEHIST SHLVL E?[UG]ID USERNAME GROUPS LINES COLUMNS TMOUT KEYTIMEOUT
  FUNCNEST LISTMAX MAILCHECK ERRNO TRY_BLOCK_\\w+ ZLE_\\w+ ARGV0 STTY (READ)?NULLCMD TMPPREFIX FPATH MODULE_PATH path fpath module_path
  argv options commands (dis_)?(functions|[gs]?aliases) nameddirs dirstack histchars watch`);
/** The shell sets these again by itself, or refuses to have them set. */
const VOLATILE = anyOf(
  "_ status pipestatus PIPESTATUS PPID REPLY reply MATCH match [Mm](begin|end|BEGIN|END) FUNCNAME EPOCH\\w+ ARGC TTYIDLE prompt psvar fignore (man|mail)path signals history",
);
/** Often in the environment already, so that an assignment reaches programs with no `export`. */
const USUALLY_EXPORTED =
  anyOf(`(AWS|AZURE|CLOUDSDK|GOOGLE|DOCKER|COMPOSE|GIT|GH|HELM|TF|XDG|SSH|NPM|PIP|CARGO|PYTHON|NODE)_\\w+ KUBECONFIG
  PYTHONPATH TMPDIR \\w+_(PROXY|proxy) DATABASE_URL`);

/** Whether setting this changes what runs in a way that cannot be followed. */
export function cannotBeSet(name: string, value: Arg): boolean {
  if (isHarmless(name, value)) return false;
  return STEERING.test(name) || SHELLS_OWN.test(name) || MISLEADING.test(name) || HOLDS_COMMAND.test(name);
}

export const isVolatile = (name: string): boolean => VOLATILE.test(name);

/** Whether the shell fills it with an earlier command's last word, or with what a pattern matched. */
export const repeatsWords = (name: string): boolean => /^(_|BASH_REMATCH|MATCH|match)$/.test(name);

export const isUsuallyExported = (name: string): boolean => USUALLY_EXPORTED.test(name);

/** The address of a database, a queue or a webhook usually has its password in it. */
const SECRET_VARIABLE =
  /(^|_)(TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)?|PAT|DSN|JWT|SALT|COOKIE|CREDS|CREDENTIALS?|WEBHOOK)(_|$)|CONN(ECTION)?_?(STR|URL)|(?<!(REDIRECT|CALLBACK|BASE|REQUEST))_URI$|(DATABASE|DB|DIRECT|PG|POSTGRES|MYSQL|MONGO|REDIS|AMQP|RABBITMQ|BROKER|SMTP|JDBC|CLOUDINARY|ELASTICSEARCH)\w{0,20}_URL/;

export function looksSecret(name: string): boolean {
  return SECRET_VARIABLE.test(name) || findSecrets(`${name}=value`).length > 0;
}
