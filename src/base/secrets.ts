import { continuesSentence } from "./prose.js";

export interface Secret {
  start: number;
  value: string;
  /** Whether its own shape or place gives it away, and not just the name beside it. */
  evident: boolean;
  /** The variable or key that it is assigned to. */
  variable?: string;
}

// Every repeat is bounded or cannot overlap with what follows, so that each search is linear.
const HINT =
  /token|secret|pass|pwd|key|auth|credential|cookie|bearer|sig=|:\/\/|gh[pousr]_|github_pat_|glpat-|xox|xapp-|[sr]k[-_]|AKIA|ASIA|AIza|eyJ|npm_|pypi-|hf_|whsec_|sayso_|SG\.|\d:[\w-]{35}|\.[\w-]{6}\.|\s-[upa]|--user/i;
const TOKEN_SHAPES = [
  /gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{30,}|pypi-[\w-]{40,}/,
  /xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}|hf_[A-Za-z0-9]{30,}|whsec_[\w+/=]{20,}|SG\.[\w-]{20,30}\.[\w-]{20,}/,
  /sayso_[\w-]{43}|sk-(?=[\w-]{0,60}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?:bot)?\d{6,12}:[\w-]{35,}|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}/,
];
const TOKEN = new RegExp(`(?<![\\w-])(?<bare>${TOKEN_SHAPES.map((shape) => shape.source).join("|")})`, "dg");

const VALUE = /(?:"(?<double>[^"\n]{1,4096})"|'(?<single>[^'\n]{1,4096})'|["']?(?<bare>[^\s"'`;&|<>(),\\]+))/.source;
const NAME =
  "(?:token|secret|pass(?:word|wd|phrase)|(?<![a-z])(?:pass|auth)|_pwd|credentials?|(?:api|access|secret|private|auth|signing|encryption|license|master)[_-]?key|_key)";
const place = (before: string, flags: string): RegExp => new RegExp(before + VALUE, `dg${flags}`);

const EVIDENT = [
  TOKEN,
  place("authorization[\"']?[:=] {0,4}[\"']?(?:(?:bearer|basic|token|bot|digest|apikey) {1,4})?", "i"),
  /\bBearer (?<bare>(?=[\w.+/=-]{0,64}\d)[\w.+/=-]{8,})/dg,
  /:\/\/[^\s/:@'"]{0,256}:(?<bare>[^\s/'"]{1,512})@/dg,
  /hooks\.slack\.com\/services\/(?<bare>[\w/]{20,})|discord(?:app)?\.com\/api\/webhooks\/\d+\/(?<single>[\w-]{20,})/dg,
];
const NAMED = [
  place(`(?<![\\w-])(?<name>[\\w-]{0,64}?${NAME})(?:=|["']: {0,4}| = (?=["']))`, "i"),
  place(`(?<![\\w-])--?(?!no-)[\\w-]{0,32}?${NAME} {1,4}(?!-)`, "i"),
  place(`(?<![\\w-])(?:[\\w-]{1,32}[-_](?:token|key|secret|password)|apikey|password|cookie): {1,4}`, "i"),
  place(`\\b(?:config|set) (?:--\\w{1,16} )?[\\w./:-]{0,64}?${NAME} {1,4}`, "i"),
  /[?&](?:key|sig|signature)=(?<bare>[\w%+/=.-]{8,})/dg,
  /\s(?:-u ?|--user[ =])["']?[\w.@-]{1,128}:(?!\d{1,5}\s)(?<bare>[^\s"'`;&|<>()]+)/dg,
  place("\\b(?:mysql\\w{0,8}|mariadb)\\b[^\\n;|&]{0,200}? -p(?! )", ""),
  place("\\b(?:(?:sshpass|login)\\b[^\\n;|&]{0,200}? -p|redis-cli\\b[^\\n;|&]{0,200}? -a) ", ""),
];

/** Values that say where a secret is, or that there is none. */
const NO_SECRET = /^(?:[$*{<~/-]|\.\.?\/|(?:true|false|null|none|yes|no|bearer|basic|token|[01])$)/i;

/** What looks like a secret in any text, in order and without overlaps. */
export function findSecrets(text: string): Secret[] {
  if (!HINT.test(text)) return [];
  const found: Secret[] = [];
  for (const pattern of [...EVIDENT, ...NAMED]) {
    for (const { indices, groups } of text.matchAll(pattern)) {
      const span = indices?.groups?.bare ?? indices?.groups?.single ?? indices?.groups?.double;
      const value = span ? text.slice(...span) : "";
      if (!span || NO_SECRET.test(value)) continue;
      found.push({ start: span[0], value, evident: EVIDENT.includes(pattern), variable: groups?.name });
    }
  }
  const secrets: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start || b.value.length - a.value.length)) {
    const last = secrets.at(-1);
    if (!last || secret.start >= last.start + last.value.length) secrets.push(secret);
    else if (secret.start === last.start) {
      last.evident ||= secret.evident;
      last.variable ??= secret.variable;
    }
  }
  return secrets;
}

/** The text with a mask in place of each of these secrets, which `findSecrets` has found in it. */
export function hideSecrets(text: string, secrets: Secret[]): string {
  let shown = "";
  let from = 0;
  for (const { start, value } of secrets) {
    shown += `${text.slice(from, start)}***`;
    from = start + value.length;
  }
  return shown + text.slice(from);
}

/** The lines of a key in PEM form, also with a diff's marks or with escaped line breaks. Only its last line is short. */
const PRIVATE_KEY =
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?:[\s\\-]{1,40}[\w+/=*]{40,})+(?:[\s\\-]{1,40}[\w+/=]{1,39}(?=[\s\\rn+-]{1,40}-END ))?/g;

/** Masks secrets in prose: a purpose, a reason, a command's output. A sentence that only speaks of one stays whole. */
export function maskText(text: string): string {
  const secrets = findSecrets(text).filter(({ start }) => !continuesSentence(text, start));
  return hideSecrets(text, secrets).replace(PRIVATE_KEY, "$1 ***");
}
