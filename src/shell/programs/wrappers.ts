import { phrase } from "../../model/phrase.js";
import { escapeGlob } from "../../paths/glob.js";
import { type Arg, anyValue, literal } from "../arg.js";
import { readOptions, valuesGiven } from "../rating/options.js";
import type { Invoked, RatedCall, Table } from "../rating/program.js";
import { merge, type Reading } from "../rating/reading.js";
import { addressOf, distinct, placeOf, SOME_ADDRESS } from "../rating/targets.js";
import { carry, readCarrier } from "../rating/wrappers.js";

const TMUX_LOOKS =
  /^(capture-pane|capturep|ls|list-(sessions|windows|panes)|lsw|lsp|has|has-session|display(-message)?)$/;
/** Any other `#{ }` may print a variable, or build a command. */
const TMUX_ODD_FORMAT = /#\(|#\{(?!\??((session|window|pane|client|cursor|history)_[a-z_]+|pid|host|version)[,}])/;

/** tmux runs `#( )` in a format, and a word that ends in `;` starts another of its commands. */
function readTmux(invoked: Invoked): Reading {
  const { args } = invoked;
  const mayRun = args.some((arg) => arg.unknown || TMUX_ODD_FORMAT.test(arg.text) || /;$|^-\w*I/.test(arg.text));
  if (TMUX_LOOKS.test(args[0]?.text ?? "") && !mayRun) {
    return { width: 1, rating: { impact: "look", does: phrase`looks at other terminals`, paths: [] } };
  }
  return { ...readCarrier(invoked), rating: { impact: "outward", does: phrase`controls other terminals` } };
}

const SSH_OPTIONS = "-46AaCfgKkNnqTtvXxYy -bcDiJLlmpRW= -E=> -o= -F=! -I=!";
const SSH_SETTINGS =
  /^(BatchMode|ConnectTimeout|StrictHostKeyChecking|ServerAlive\w+|IdentitiesOnly|LogLevel|Port|User)[= ][\w-]+$/i;

/** ssh takes options on both sides of the host, and then the command. */
function readSsh({ name, args }: Invoked): Reading {
  const first = readOptions(name, args, SSH_OPTIONS, { leading: true });
  const second = readOptions(name, first.operands.slice(1), SSH_OPTIONS, { leading: true });
  const settings = valuesGiven([first, second], "-o");
  const odd = [...settings.filter((arg) => !SSH_SETTINGS.test(arg.text)), ...args.filter((arg) => arg.unknown)][0];
  const tunnel = first.given.has("-N") || second.given.has("-N") || first.given.has("-T");
  const hosts = [...first.operands.slice(0, 1), ...valuesGiven([first, second], "-J")];
  const targets = odd ? [...hosts.map(addressOf), SOME_ADDRESS] : hosts.map(addressOf);
  const place = placeOf(targets.slice(0, 1));
  const does = second.operands.length > 0 ? phrase`runs a command on ${place}` : phrase`connects to ${place}`;
  const [host] = targets;
  // Any other option may open a tunnel, or lead to another machine.
  const isPlain = [...first.given.keys(), ...second.given.keys()].every((one) => /^-[46aCiklnopqTtvx]$/.test(one));
  const port = valuesGiven([first, second], "-p").map(({ text }) => `:${text}`);
  const command = second.operands.map(({ text }) => text).join(" ");
  const isCarried = host?.name !== undefined && !odd && isPlain && command !== "";
  return merge(merge(merge(first.reading, second.reading), carry(args)), {
    carries: isCarried ? { command, place: host.name + port.join("") } : undefined,
    rating: { impact: "outward", does, targets: distinct(targets), paths: [] },
    commandOnly: true,
    interprets: second.operands.length === 0 && !tunnel ? "shell" : undefined,
    opaque: odd && phrase`${odd.text} could make ${name} run a command here`,
  });
}

const XARGS_OPTIONS = `-0|--null -r|--no-run-if-empty -t|--verbose -x|--exit -a|--arg-file=! -d|--delimiter= -E= -I= -J=! -RS= -o
  -i|--replace=? -L= -n|--max-args= -P|--max-procs= -s|--max-chars=`;

function readXargs({ name, args, fed }: Invoked): Reading {
  const { given, operands, reading, unsure } = readOptions(name, args, XARGS_OPTIONS, { leading: true });
  const command = operands.length > 0 ? operands : [literal("echo")];
  const marks = [...(given.get("-I") ?? []), ...(given.has("-i") ? [literal("{}"), ...(given.get("-i") ?? [])] : [])];
  const among = given.has("-a") ? undefined : fed;
  const filled = command.map((arg): Arg => {
    const places = marks
      .slice(0, 8)
      .map((mark) => (mark.unknown ? 0 : arg.text.indexOf(mark.text)))
      .filter((at) => at >= 0);
    // A glob may give a name that holds the mark.
    if (marks.length === 0 || (places.length === 0 && !arg.unknown)) return arg;
    const prefix = arg.unknown ? "" : arg.text.slice(0, Math.min(...places));
    const guess = prefix ? `${escapeGlob(prefix)}*` : undefined;
    return anyValue(arg.text, { prefix, many: !!arg.unknown?.many, guess, among });
  });
  // A later -n or -L cancels -I, and the words are added at the end again.
  const appends = marks.length === 0 || given.has("-n") || given.has("-L");
  const inner = appends ? [...filled, anyValue("…", { many: true, among })] : filled;
  const tooMany = marks.length > 8 ? phrase`${name} is given more placeholders than sayso follows` : undefined;
  return merge(merge(reading, { inner: [inner], opaque: tooMany }), unsure ? carry(args) : {});
}

/** With no command to run, env prints every variable. */
function rateEnv({ words }: RatedCall): Reading {
  const hasCommand = words.operands.some(({ arg, sure }) => sure && !/^-$|=/.test(arg.text));
  if (hasCommand) return { rating: { impact: "look", does: phrase`runs another command`, paths: [] } };
  return { rating: { impact: "outward", does: phrase`prints all variables, secrets included` } };
}

/** The command that a wrapper runs has a rating of its own. */
const WRAPS = { rates: "look runs another command", text: true };

export const WRAPPERS: Table = {
  env: {
    kind: "wrapper",
    options: "-i|--ignore-environment! -u|--unset=! -C|--chdir=! -S|--split-string=$",
    assigns: true,
    finish: rateEnv,
  },
  nice: { ...WRAPS, kind: "wrapper", options: "-# -n|--adjustment=" },
  nohup: { ...WRAPS, kind: "wrapper", options: "" },
  time: {
    ...WRAPS,
    kind: "wrapper",
    options: "-p|--portability -v|--verbose -l -a|--append -f|--format= -o|--output=>",
  },
  "timeout gtimeout": {
    ...WRAPS,
    kind: "wrapper",
    options: "-k|--kill-after= -s|--signal= -v|--verbose --foreground --preserve-status",
    skip: 1,
  },
  stdbuf: { ...WRAPS, kind: "wrapper", options: "-i|--input= -o|--output= -e|--error=" },
  ionice: { ...WRAPS, kind: "wrapper", options: "-c|--class= -n|--classdata= -t|--ignore" },
  caffeinate: { ...WRAPS, kind: "wrapper", options: "-dimsu -t=" },
  "sudo doas": {
    kind: "wrapper",
    options: `-n|--non-interactive -H|--set-home -E --preserve-env=? -S|--stdin -k -u|--user= -g|--group= -p|--prompt=
      -s|--shell|-i|--login!`,
    rates: "outward runs a command as another user",
    counts: true,
    commandOnly: true,
    assigns: true,
  },
  xargs: { ...WRAPS, kind: "custom", read: readXargs, options: XARGS_OPTIONS },
  ssh: { kind: "custom", read: readSsh, narrow: true },
  tmux: { kind: "custom", read: readTmux, narrow: true },
  [`watch setsid flock chroot su runuser pkexec newgrp sg strace ltrace dtrace valgrind perf gdb lldb taskset chrt unshare
    nsenter setpriv prlimit systemd-run script screen parallel busybox toybox unbuffer xvfb-run hyperfine entr nodemon
    concurrently cross-env dotenv direnv faketime firejail bwrap sandbox-exec proxychains torsocks sshpass at batch arch
    xcrun chronic fakeroot numactl rlwrap ccache noglob nocorrect repeat`]: {
    kind: "carrier",
    rates: "outward runs a command that sayso cannot follow",
  },
};
