import type { HereDoc, Redirect, Redirection, Word } from "unbash";
import { phrase } from "../model/phrase.js";
import type { Arg } from "./effect.js";
import type { Findings, Scope } from "./findings.js";
import { expands } from "./word.js";
import { addWrite } from "./writes.js";

const PLAIN_DELIMITER = /^(?:(['"]?)[\w.-]+\1|\\\w+)$/;
const BASH_ONLY = new Set(["&>", "&>>", "<<<"]);

/** A heredoc's text, which is unknown unless the shell passes it on as it stands. */
function heredocText({ delimiter, body, closing, operator }: HereDoc): Arg {
  const lines = operator === "<<-" ? body.text.replace(/^\t+/gm, "") : body.text;
  // Should the parser and the shell disagree on where it ends, the rest would be commands.
  const endsAsRead =
    closing && PLAIN_DELIMITER.test(delimiter?.text ?? "") && !`\n${lines}`.includes(`\n${delimiter?.value}\n`);
  const joins = body.text.replace(/\\[^\n]/g, "").includes("\\\n");
  if (!endsAsRead || (!delimiter?.quoted && (joins || expands(body.text)))) {
    return { text: lines, unknown: { prefix: "", many: false } };
  }
  return { text: delimiter?.quoted ? lines : lines.replace(/\\([$`\\])/g, "$1") };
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
    if (target.unknown || number !== 0 || operator === "<&" || /^\/dev\/(tcp|udp)\//.test(target.text)) {
      findings.opaque(scope, phrase`reading from ${target.text} this way is not followed`);
    }
  } else {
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
  read: (word: Word) => Arg[],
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
      const text = heredocText(redirect);
      if (text.unknown)
        findings.opaque(scope, phrase`the heredoc ${redirect.delimiter?.text ?? operator} is not plain text`);
      if (!number) input = { text };
      continue;
    }
    const targets = redirect.target ? read(redirect.target) : [];
    if (targets.length !== 1) findings.opaque(scope, phrase`this use of ${operator} is not followed`);
    for (const target of targets) {
      if (redirect.type === "Redirect") addFileRedirect(findings, scope, redirect, target);
      if (!number && operator.startsWith("<"))
        input = redirect.type === "Redirect" ? { file: target } : { text: target };
    }
  }
  return input;
}
