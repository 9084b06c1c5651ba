import type { Arg } from "./effect.js";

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
  ["TZ", /^(\w[\w/+-]*)?$/],
  ["LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME", LOCALE],
  ["PAGER GIT_PAGER GH_PAGER AWS_PAGER", /^(cat)?$/],
  ["GIT_EDITOR", /^(true|:)$/],
];

const harmless = new Map(HARMLESS.flatMap(([names, values]) => names.split(" ").map((name) => [name, values])));

/** Whether `NAME=value` changes nothing that a rule is about. */
export function isHarmless({ text, unknown }: Arg): boolean {
  const equals = text.indexOf("=");
  return !unknown && equals > 0 && !!harmless.get(text.slice(0, equals))?.test(text.slice(equals + 1));
}

/** The variables and shell options that change where `cd` or `~` leads. */
export const MISLEADING = /^(HOME|CDPATH|cdpath|PWD)\b|^(cdable_vars|autocd|physical|-P)$/;
