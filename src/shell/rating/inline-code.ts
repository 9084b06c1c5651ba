// Code in another language cannot be followed. What it plainly spells out can still make it graver.

import { isCredentialName } from "../../base/credential-names.js";
import { isGenerated } from "../../base/generated.js";
import { isGraver } from "../../model/impact.js";
import { phrase } from "../../model/phrase.js";
import { isAgentSetting } from "../../paths/agent-settings.js";
import { type Disk, expandHome, nameOf } from "../../paths/disk.js";
import { type Arg, literal } from "../arg.js";
import { lookUp } from "../programs/table.js";
import { looksSecret } from "../syntax/variables.js";
import { isIrreplaceable } from "./rate-write.js";
import { readProgram } from "./read-program.js";
import type { Rating } from "./reading.js";

const STARTS_PROGRAMS =
  /subprocess|\bos\.(system|popen|exec)|child_process|\b(exec|spawn)(File)?(Sync)?\s*\(|\bsystem\s*[("']|Bun\.(\$|spawn)/;
const CHANGES_FILES =
  /\b(write|append)_?(file|text|bytes)|Bun\.write|,\s*(mode=)?["'][wax]b?\+?["']|\b(unlink|rmtree|rmdir|rmSync|rename|makedirs|mkdir|chmod|symlink|truncate)|shutil\.|os\.(remove|replace)/i;
const DELETES_TREES = /\brmtree\s*\(|\brm(Sync)?\s*\([^)]{0,200}recursive|rm_rf/;
const USES_NETWORK =
  /urlopen|urlretrieve|\b(requests|httpx|axios)\.\w+\(|\bfetch\s*\(|https?\.(get|request)\s*\(|Net::HTTP/;
const READS_VARIABLE = /\b(?:process\.env|environ|getenv|ENV)(?:\.(?:get|fetch))?[.[({]["']?(\w{1,64})/g;
const PRINTS_VARIABLES = /\b(print|log|dumps|stringify)\((dict\()?(os\.environ|process\.env)[),]/;
/** The ways in which SQL, the usual ORMs and the clouds' libraries delete data in bulk. */
const DESTROYS_DATA = new RegExp(
  [
    String.raw`\b(drop_?(all|database|collection|table|schema)|(delete|destroy)_?(all|many)|flush_?(all|db)|truncate_?(all|tables?))\b(?![-/])`,
    String.raw`\b(objects|query|table|from)\b[^\n;]{0,200}\.(delete|del|truncate)\(\s*(\)|synchronize)|::(truncate|destroy)\(|\bdeleteFrom\(|\bdb\.delete\(\w+\)(?!\.where)`,
    String.raw`\b(db|database|collection\([^)]{0,80}\)|__table__)(\.\w+)?\.drop\(|\.sync\(\s*\{\s*force:\s*true|call_command\(["']flush`,
    String.raw`\b(delete_?(bucket|objects?|table|item|secret|stack|db_instance)(Command)?|terminate_?instances)\s*\(`,
    String.raw`["'\x60]\s*(drop\s+(table|database|schema)|truncate\s+(table\s+)?\w+\s*(cascade|restart|[;,"'\x60])|delete\s+from)\s*`,
  ].join("|"),
  "i",
);
const FETCHES_SECRET =
  /\bdotenv_values\(|\b(get_?secret(_?value)?(Command)?|access_?secret_?version|get_?password|read_secret\w*|get_(frozen_)?credentials)\s*\(|WithDecryption|application\.(credentials|secret)|\b(settings|config)\.SECRET_KEY|dotenv["']\)\.(config\(\)(\.parsed|\))|parse\()/i;
const DELETES_FILES =
  /\b(unlink(Sync)?|rm(Sync)?|remove|delete)\(\s*["']([^"'\n]{1,300})["']|Path\(["']([^"'\n]{1,300})["']\)\.unlink/g;
const MAX_WORDS = 200;
const MAX_ARGS = 8;

export interface InlineCode {
  /** The quoted words that look like paths. */
  paths: Arg[];
  /** Those paths again, if the code changes files at all. */
  changed: Arg[];
  /** What it seems to do that is graver than work. */
  calls: Rating[];
  /** An agent's settings that it seems to change. */
  settings: string[];
}

/** The strings in some code that could be paths. */
export function quotedWords(code: string): string[] {
  return [...new Set([...code.matchAll(/["'`]([\w~./][^\s"'`]{0,300})(?=["'`])/g)].map(([, word = ""]) => word))];
}

/** What code plainly does to data and to secrets. */
export function deedsOfCode(text: string): Rating[] {
  const deeds: Rating[] = [];
  const deleted = [...text.matchAll(DELETES_FILES)].map((match) => match[4] ?? match[5] ?? "").find(isIrreplaceable);
  if (deleted) deeds.push({ impact: "destroy", does: phrase`deletes ${deleted}` });
  // A database in memory is gone at the end anyway.
  if (DESTROYS_DATA.test(text) && !text.includes(":memory:"))
    deeds.push({ impact: "destroy", does: phrase`deletes data` });
  if (FETCHES_SECRET.test(text)) deeds.push({ impact: "outward", does: phrase`fetches a secret` });
  return deeds;
}

export function readInlineCode(code: Arg[], disk: Disk): InlineCode {
  const text = code.map((arg) => arg.text).join("\n");
  if (text === "") return { paths: [], changed: [], calls: [], settings: [] };
  disk.budget.spend(text.length / 8);
  const words = quotedWords(text);
  const quoted = words.filter((word) => /^(~?\/|\.\.\/|\.env\b|\.ssh\b)/.test(word) || isCredentialFile(word));
  // A lone slash is more often a separator than the root.
  const unique = [...new Set(quoted)].filter((path) => path !== "/");
  const paths = unique.map((path) =>
    literal(path.replace(/^~|^(?=\.ssh)/, (start) => disk.host.home + (start ? "" : "/"))),
  );
  const startsPrograms = STARTS_PROGRAMS.test(text);
  const calls = startsPrograms ? programsIn(text, disk) : [];
  calls.push(...deedsOfCode(text));
  if (DELETES_TREES.test(text)) calls.push({ impact: "outward", does: phrase`deletes a directory` });
  const secret = [...text.matchAll(READS_VARIABLE)].map(([, name = ""]) => name).find(looksSecret);
  if (secret) calls.push({ impact: "outward", does: phrase`reads the secret ${`$${secret}`}` });
  if (PRINTS_VARIABLES.test(text)) calls.push({ impact: "outward", does: phrase`prints variables` });
  const [, host] =
    (USES_NETWORK.test(text) && /https?:\/\/(?!(?:localhost|127\.0\.0\.1)[:/"'`])([\w.-]+)/.exec(text)) || [];
  if (host) calls.push({ impact: "outward", does: phrase`calls ${host}`, targets: [{ name: host, kind: "address" }] });
  if (!startsPrograms && !CHANGES_FILES.test(text)) return { paths, changed: [], calls, settings: [] };
  const settings = words.filter(isAgentSetting).map((word) => expandHome(word, disk.host.home));
  return { paths, changed: paths, calls, settings };
}

/** In code, `"token"` and `"user.key"` are names of fields far more often than of files. */
function isCredentialFile(word: string): boolean {
  return /\/|\.(json|ya?ml|pem|tfstate|vars|env)$/.test(word) && /\.\w+$/.test(word) && isCredentialName(nameOf(word));
}

const isSpare = (path: string): boolean => path.startsWith("/tmp/") || isGenerated(`/${path}`, "");

/** The gravest call of a known tool that the words could be. */
function programsIn(text: string, disk: Disk): Rating[] {
  const starts = [...text.matchAll(/["'`]([a-z][\w-]{1,20})["'` ]/g)].filter(([, name = ""]) => lookUp(name));
  let gravest: Rating | undefined;
  for (const { 1: name = "", index } of starts.slice(0, MAX_WORDS)) {
    disk.budget.spend(20);
    const line = text.slice(index + 1 + name.length, index + 300).split(/[\n)\]]/, 1)[0] ?? "";
    const args = (line.match(/[\w./=@:+~-]+/g) ?? []).slice(0, MAX_ARGS).map(literal);
    const reading = readProgram(lookUp(name), { name, args, bsd: disk.host.bsd });
    const lost =
      reading.deletes &&
      reading.writes?.find(({ how, path }) => (how === "tree" ? !isSpare(path.text) : isIrreplaceable(path.text)));
    const rating: Rating | undefined = lost
      ? { impact: "destroy", does: phrase`deletes ${lost.path.text}` }
      : reading.rating;
    const isSure = rating && !rating.guessed && args.length > 0;
    if (isSure && isGraver(rating.impact, gravest?.impact ?? "work")) gravest = rating;
  }
  return gravest ? [gravest] : [];
}
