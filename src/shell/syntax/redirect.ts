import type { HereDoc, Redirect, Redirection } from "unbash";
import { phrase } from "../../model/phrase.js";
import { type Arg, anyValue } from "../arg.js";
import type { Findings, Scope } from "../findings.js";
import { addWrite } from "../runs/writes.js";
import { PIPE_PREFIX } from "./expansions.js";
import { expands } from "./word.js";
import type { Words } from "./words.js";

const PLAIN_DELIMITER = /^(?:(['"]?)[\w.-]+\1|\\\w+)$/;
const BASH_ONLY = new Set(["&>", "&>>", "<<<"]);

/** A heredoc's text. Undefined where shells may differ on it. */
function heredocText({ delimiter, body, closing, operator }: HereDoc, scope: Scope, words: Words): Arg | undefined {
  const lines = operator === "<<-" ? body.text.replace(/^\t+/gm, "") : body.text;
  const expanded = !delimiter?.quoted && body.parts ? words.expandingText(body, scope) : undefined;
  // Should the parser and the shell disagree on where it ends, the rest would be commands.
  const endsAsRead =
    closing && PLAIN_DELIMITER.test(delimiter?.text ?? "") && !`\n${lines}`.includes(`\n${delimiter?.value}\n`);
  if (!endsAsRead) return undefined;
  if (delimiter?.quoted) return { text: lines };
  if (body.text.replace(/\\[^\n]/g, "").includes("\\\n")) return undefined;
  return expanded ?? (expands(body.text) ? undefined : { text: lines.replace(/\\([$`\\])/g, "$1") });
}

/** Whether opening it could be a connection, which bash makes for /dev/tcp and /dev/udp. */
function mayBeSocket({ text, unknown }: Arg): boolean {
  if (!unknown) return /^\/dev\/(tcp|udp)\//.test(text);
  if (unknown.fresh || (unknown.glob !== undefined && !unknown.many && !unknown.glob.startsWith("/dev"))) return false;
  return unknown.many || "/dev/".startsWith(unknown.prefix) || unknown.prefix.startsWith("/dev/");
}

function addFileRedirect(findings: Findings, scope: Scope, { operator, descriptor }: Redirect, target: Arg): void {
  const duplicates = /^[<>]&$/.test(operator) && !target.unknown && /^(\d+-?|-)$/.test(target.text);
  if (duplicates) {
    // With an input duplicated onto standard output, `>/dev/stdout` would open that file for writing.
    if (operator === "<&" || !/^[12-]$/.test(target.text)) {
      findings.opaque(scope, phrase`the redirect ${operator + target.text} is not followed`);
    }
  } else if (operator === "<" || operator === "<&") {
    const number = descriptor?.type === "FileDescriptor" ? descriptor.value : 0;
    if (number !== 0 || operator === "<&" || mayBeSocket(target)) {
      findings.opaque(scope, phrase`reading from ${target.text} this way is not followed`);
    }
  } else if (!target.text.startsWith(">(") || target.unknown?.prefix !== PIPE_PREFIX || !target.text.endsWith(")")) {
    // To zsh, which some agents run their commands in, `>! f` writes f.
    if (operator === ">&" || target.text.startsWith("!")) {
      findings.opaque(scope, phrase`the redirect ${operator + target.text} is not followed`);
    }
    addWrite(findings, scope, { how: "open", path: target });
  }
}

/** Adds the effects of a command's redirects, and tells what its standard input is. */
export function addRedirects(
  findings: Findings,
  scope: Scope,
  redirects: readonly Redirection[],
  words: Words,
): Scope["input"] {
  let { input } = scope;
  for (const redirect of redirects) {
    const { descriptor, operator } = redirect;
    const number = descriptor?.type === "FileDescriptor" ? descriptor.value : undefined;
    const oddNumber = descriptor && (number === undefined || descriptor.end - descriptor.pos > 1);
    // To sh, `a &> b c` runs `a` in the background and then `c`.
    if (oddNumber || (scope.dialect === "sh" && BASH_ONLY.has(operator))) {
      findings.opaque(scope, phrase`this use of ${operator} is not followed`);
    }
    if (redirect.type === "HereDoc") {
      const text = heredocText(redirect, scope, words);
      if (!text) findings.opaque(scope, phrase`the heredoc ${redirect.delimiter?.text ?? operator} is not plain text`);
      if (!number) input = { text: text ?? anyValue(redirect.body.text) };
      continue;
    }
    const targets = redirect.target
      ? words.read(redirect.target, scope, redirect.type === "Redirect" ? "argument" : "value")
      : [];
    if (targets.length !== 1) findings.opaque(scope, phrase`this use of ${operator} is not followed`);
    for (const target of targets) {
      if (redirect.type === "Redirect") addFileRedirect(findings, scope, redirect, target);
      if (!number && operator.startsWith("<"))
        input = redirect.type === "Redirect" ? { file: target } : { text: target };
    }
  }
  return input;
}
