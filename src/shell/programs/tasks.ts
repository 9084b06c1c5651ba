import { phrase } from "../../model/phrase.js";
import { literal } from "../arg.js";
import { readOptions } from "../rating/options.js";
import type { Invoked, RatedCall, Table } from "../rating/program.js";
import type { Reading } from "../rating/reading.js";

const MAKE_OPTIONS = `-j|--jobs=? -k|--keep-going -s|--silent|--quiet -n|--dry-run|--just-print -B|--always-make -i -w -r
  --no-print-directory -C|--directory=^ -f|--file|--makefile=! -E|--eval=!`;
const INSTALLS = "... install|uninstall => outward@global installs the project on the machine, or removes it";

/** Each target is a job of its own, and a variable can replace any command of the makefile. */
function readMake({ name, args }: Invoked): Reading {
  const counted = args.filter((arg, index) => !(/^\d+$/.test(arg.text) && args[index - 1]?.text === "-j"));
  const { operands, reading } = readOptions(name, counted, MAKE_OPTIONS);
  const odd = operands.find((arg) => arg.unknown || arg.text.includes("="));
  if (odd) reading.opaque ??= phrase`${odd.text} can change what ${name} runs`;
  const targets = new Set(operands);
  const first = args.findIndex((arg) => targets.has(arg));
  if (first < 0) return { ...reading, width: "exact" };
  const words = [...operands, ...args.slice(first).filter((arg) => !targets.has(arg))];
  return { ...reading, words, width: operands.length, jobs: operands.length };
}

/** Except under `proxy`, rtk joins the words of its command, and gives them to a shell. */
function readJoinedWords({ name, args: [subcommand, ...command] }: RatedCall): Reading {
  const odd = command.find((arg) => arg.unknown || /[^\w./=:@,+-]/.test(arg.text));
  if (!odd || !/^(test|err|summary)$/.test(subcommand?.text ?? "")) return {};
  const code = [{ text: literal(command.map(({ text }) => text).join(" ")) }];
  return { code, opaque: phrase`${name} gives ${odd.text} to a shell` };
}

/** Task runners, version managers, and the tools that agents keep their work in. */
export const TASKS: Table = {
  // Even with -n, make runs some of a makefile's commands.
  "make gmake": { kind: "custom", read: readMake, narrow: true, options: MAKE_OPTIONS, rates: `${INSTALLS}\ntasks` },
  "just task": {
    options: "-f|--justfile|--taskfile= -d|--working-directory|--dir=^",
    rates: `
      -c|--command|--shell|-g|--global|--global-justfile => outward runs a command that is not one of the project's tasks
      -l|--list|--list-all|--summary . => work lists the project's tasks
      tasks`,
  },
  "ninja bazel bazelisk meson": `${INSTALLS}\ntasks`,
  cmake: `
    --install, ... install => outward@global installs the project on the machine
    -E => outward runs a command that sayso cannot follow
    work builds the project`,
  mise: {
    kind: "tool",
    rates: `
      exec|x * => outward downloads {} if needed, and runs a program
      exec|x => work runs a program
      run|r . => work runs its default task
      run|r ... ::: => tasks
      run|r|watch, task|tasks run => task
      ls-remote|latest asdf:*|vfox:*|*://* => outward downloads and runs the plugin {1}
      config get, settings ls|list, settings get *token*, settings . => outward prints its settings, which may hold secrets
      ls|list|ls-remote|current|which|where|latest|outdated|version|doctor|registry|search|help,
        task|tasks|plugins|config ls|list|info|deps, tasks|plugins|config ., settings get => look lists tools or tasks
      env|e|set => outward prints or sets variables, which may hold secrets
      install|i . => work installs the project's tools
      fmt => work formats its settings
      install|i|use|u|upgrade|up|uninstall|plugins|self-update|settings|trust => outward@global changes the machine's tools`,
    version: "-v -V",
    leads: "exec, x, run, r, watch, task, tasks, plugins",
    globals: "-C|--cd=^ -q|--quiet -v|--verbose -y|--yes -E|--env= -j|--jobs=",
    groups: "run, r, task, tasks, plugins, config, settings",
    options: { "run, r": "-C|--cd=^ -s|--shell=$ -f|--force -q|--quiet -j|--jobs=" },
    launchers: { "exec, x": "-C|--cd=^ -q|--quiet -c|--command=$" },
    dashes: true,
    shims: true,
  },
  "asdf pyenv rbenv nodenv fnm volta": {
    rates: `
      list|ls|versions|version|current|which|where => look lists installed versions
      install|uninstall|global|default|plugin => outward@global changes the machine's tools`,
    shims: true,
  },
  "lefthook lint-staged": `
    ., run|check|fix|validate => work runs the project's checks
    install|uninstall => outward changes the repository's hooks`,

  // rtk runs another program and shortens its output.
  rtk: {
    kind: "tool",
    rates: `
      ., proxy|test|err|summary => look shortens a program's output
      gain --reset => destroy deletes its statistics
      read|gain => look reads files
      lint|format => work checks or formats code`,
    version: "-V",
    finish: readJoinedWords,
    leads: "proxy, test, err, summary",
    launchers: { "proxy, test, err, summary": "" },
    bins: /^(git|gh|cargo|go|npm|npx|pnpm|bun|docker|kubectl|curl|ls|tree|grep|rg|find|diff|tsc|vitest|pytest|ruff|pip)$/,
  },
  // Beads keeps a project's issues in the project.
  bd: {
    options:
      "--readonly --json -q|--quiet --db= -C=^ --title=~ -d|--description=~ --notes=~ --reason=~ --design=~ --acceptance=~",
    text: true,
    rates: `
      --help => look shows its help
      delete|purge|prune|reset|compact|gc => destroy deletes issues
      sync, dolt push|pull => outward syncs issues with a remote
      ready --claim => work takes on an issue
      show|list|ready|blocked|search|count|status|stats|stale|children|where|info|prime|version, comments * .,
        dep tree|list|cycles => look reads the project's issues
      create|update|close|reopen|note|comment|comments|dep|label => work changes the project's issues`,
  },
  workmux: {
    free: "add|open",
    mild: "--name --base -b -P --prompt-file",
    rates: `
    * . --help => look shows its help
    add|open => outward starts an agent in another worktree
    send|run => outward sends a prompt or a command to another worktree
    status|list|ls|capture|wait|path|docs => look looks at other worktrees' agents
    remove|rm => destroy deletes a worktree and its branch`,
  },
  // The guard denies the commands that decide or set up, so they need no lines.
  sayso: {
    kind: "tool",
    rates: `
      check|pending|help, rules list, rules . => look reads what sayso knows
      rules export => outward prints sayso's whole policy, with nothing masked
      audit => outward prints what every agent has asked for
      doctor => outward checks sayso's set-up, and calls its chats or its hub
      gemini => outward starts another agent
      run => outward asks for a command to be run`,
    leads: "run",
    globals: "--state-dir= --config=",
    groups: "rules",
    remote: "run",
    opaque: "gemini",
  },
};
