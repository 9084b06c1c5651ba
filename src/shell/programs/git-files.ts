// Which of git's looks show what files hold, and which only name them.
import { HERE } from "../arg.js";
import { isGiven, operandsOf, valuesOf } from "../rating/call-words.js";
import type { RatedCall } from "../rating/program.js";
import type { Reading } from "../rating/reading.js";
import { seeking } from "./search.js";

/** These tell of names, branches and commits. Any other look may print a file. */
const NAMES_ONLY =
  /^(status|branch|tag|remote|fetch|push|worktree|submodule|clean|rev-parse|merge-base|describe|name-rev|shortlog|cherry|ls-(files|tree|remote)|for-each-ref|show-(ref|branch)|symbolic-ref|check-(ignore|attr|ref-format)|count-objects|help|version)$/;
/** These do too, unless an option asks for the changes. */
const LOGS = /^(log|rev-list|reflog|whatchanged)$/;
const LOG_OPTIONS =
  /^-[niq]$|^--(oneline|format|pretty|graph|decorate|all|branches|remotes|reverse|date|since|until|after|before|author|grep|max-count|count|(no-)?merges|first-parent|left-right|follow|stat|shortstat|name-(only|status)|no-(pager|color))$/;
const SUMMARIES = "--name-only|--name-status|--stat|--shortstat|--numstat|--quiet";
const MAY_BE_OUTSIDE = /^[/~]|(^|\/)\.\.(\/|$)/;

export function filesOfGit({ words, rating }: RatedCall, subcommand: string): Reading {
  if (rating.impact !== "look") return {};
  const tracked = { paths: [HERE], hidden: true, depth: 0, startsIn: words.directories };
  const isPlainLog =
    LOGS.test(subcommand) && words.options.every((one) => one.global || LOG_OPTIONS.test(one.spelling));
  const isSummary = /^(diff|show)/.test(subcommand) && isGiven(words, SUMMARIES) && !isGiven(words, "-p|-u|-U|--patch");
  const namesBlob = operandsOf(words, 1).some(({ text }) => text.includes(":"));
  if (NAMES_ONLY.test(subcommand) || ((isPlainLog || isSummary) && !namesBlob && !words.loose)) {
    // `ls-files` can also list what git does not track.
    return {
      files: "lists",
      lists:
        isGiven(words, "-i|--ignored|-o|--others") && !isGiven(words, "--exclude-standard")
          ? { ...tracked, depth: undefined }
          : tracked,
    };
  }
  const operands = operandsOf(words, 1);
  // Given a path outside the work tree, `diff` compares any two directories, as it does with --no-index.
  const mayLeave = operands.length > 1 && operands.some(({ text }) => MAY_BE_OUTSIDE.test(text));
  if (subcommand === "diff" && (mayLeave || isGiven(words, "--no-index"))) {
    return {
      history: tracked,
      seeks: "secrets",
      scans: { paths: operands, hidden: true, startsIn: words.directories },
    };
  }
  if (subcommand !== "grep") return { history: tracked };
  const patterns = valuesOf(words, "-e");
  const afterDashes = operandsOf(words, words.beforeDashes ?? words.operands.length);
  const paths = afterDashes.length > 0 && afterDashes.every(({ text }) => !/[*:]/.test(text)) ? afterDashes : [HERE];
  const scans = { ...tracked, paths, depth: isGiven(words, "--no-index|--untracked") ? undefined : 0 };
  return {
    rating: { ...rating, paths: patterns.length > 0 ? operands : operands.slice(1) },
    seeks: seeking(patterns.length > 0 ? patterns : operands.slice(0, 1)),
    scans,
    lists: isGiven(words, "-l|--files-with-matches|--name-only") ? scans : undefined,
  };
}
