// Code in another language cannot be followed. What it plainly spells out can still make it graver.

import { isGraver } from "../model/impact.js";
import { phrase } from "../model/phrase.js";
import type { Disk } from "./disk.js";
import type { Arg } from "./effect.js";
import { literal } from "./programs/program.js";
import { readProgram } from "./programs/read.js";
import { lookUp } from "./programs/table.js";
import type { Rating } from "./rating.js";
import { looksSecret } from "./variables.js";

const STARTS_PROGRAMS =
  /subprocess|\bos\.(system|popen|exec)|child_process|\b(exec|spawn)(File)?(Sync)?\s*\(|\bsystem\s*[("']|Bun\.(\$|spawn)/;
const CHANGES_FILES =
  /\b(write|append)_?(file|text|bytes)|Bun\.write|,\s*(mode=)?["'][wax]b?\+?["']|\b(unlink|rmtree|rmdir|rmSync|rename|makedirs|mkdir|chmod|symlink|truncate)|shutil\.|os\.(remove|replace)/i;
const DELETES_TREES = /\brmtree\s*\(|\brm(Sync)?\s*\([^)]{0,200}recursive|rm_rf/;
const USES_NETWORK =
  /urlopen|urlretrieve|\b(requests|httpx|axios)\.\w+\(|\bfetch\s*\(|https?\.(get|request)\s*\(|Net::HTTP/;
const READS_VARIABLE = /\b(?:process\.env|environ|getenv|ENV)(?:\.(?:get|fetch))?[.[({]["']?(\w{1,64})/g;
const PRINTS_VARIABLES = /\b(print|log|dumps|stringify)\((dict\()?(os\.environ|process\.env)[),]/;
const MAX_WORDS = 200;
const MAX_ARGS = 8;

export interface InlineCode {
  /** The quoted words that look like paths. */
  paths: Arg[];
  /** Those paths again, if the code changes files at all. */
  changed: Arg[];
  /** What it seems to do that is graver than work. */
  calls: Rating[];
}

export function readInlineCode(code: Arg[], disk: Disk): InlineCode {
  const text = code.map((arg) => arg.text).join("\n");
  if (text === "") return { paths: [], changed: [], calls: [] };
  disk.budget.spend(text.length / 8);
  const quoted = [...text.matchAll(/["'`]((?:~?\/|\.\.\/|\.env\b|\.ssh\b)[^\s"'`]{0,300})(?=["'`])/g)].map(
    ([, path = ""]) => path,
  );
  // A lone slash is more often a separator than the root.
  const unique = [...new Set(quoted)].filter((path) => path !== "/");
  const paths = unique.map((path) =>
    literal(path.replace(/^~|^(?=\.ssh)/, (start) => disk.host.home + (start ? "" : "/"))),
  );
  const startsPrograms = STARTS_PROGRAMS.test(text);
  const calls = startsPrograms ? programsIn(text, disk) : [];
  if (DELETES_TREES.test(text)) calls.push({ impact: "outward", does: phrase`deletes a directory` });
  const secret = [...text.matchAll(READS_VARIABLE)].map(([, name = ""]) => name).find(looksSecret);
  if (secret) calls.push({ impact: "outward", does: phrase`reads the secret ${`$${secret}`}` });
  if (PRINTS_VARIABLES.test(text)) calls.push({ impact: "outward", does: phrase`prints variables` });
  const [, host] =
    (USES_NETWORK.test(text) && /https?:\/\/(?!(?:localhost|127\.0\.0\.1)[:/"'`])([\w.-]+)/.exec(text)) || [];
  if (host) calls.push({ impact: "outward", does: phrase`calls ${host}`, targets: [{ name: host, kind: "address" }] });
  return { paths, changed: startsPrograms || CHANGES_FILES.test(text) ? paths : [], calls };
}

/** The gravest call of a known tool that the words could be. */
function programsIn(text: string, disk: Disk): Rating[] {
  const starts = [...text.matchAll(/["'`]([a-z][\w-]{1,20})["'` ]/g)].filter(([, name = ""]) => lookUp(name));
  let gravest: Rating | undefined;
  for (const { 1: name = "", index } of starts.slice(0, MAX_WORDS)) {
    disk.budget.spend(20);
    const line = text.slice(index + 1 + name.length, index + 300).split(/[\n)\]]/, 1)[0] ?? "";
    const args = (line.match(/[\w./=@:+~-]+/g) ?? []).slice(0, MAX_ARGS).map(literal);
    const { rating } = readProgram(lookUp(name), { name, args, bsd: disk.host.bsd });
    const isSure = rating && !rating.guessed && args.length > 0;
    if (isSure && isGraver(rating.impact, gravest?.impact ?? "work")) gravest = rating;
  }
  return gravest ? [gravest] : [];
}
