import { phrase } from "../../model/phrase.js";
import { operandsOf } from "../rating/call-words.js";
import type { RatedCall, Table } from "../rating/program.js";
import type { Reading } from "../rating/reading.js";
import { looksSecret } from "../syntax/variables.js";

const SECRET_NAME = /token|secret|pass|key|auth|credential|cookie|session|private|dsn|_(url|uri|pwd|pat)$/i;

function ratePrintenv({ words, rating }: RatedCall): Reading {
  const names = operandsOf(words);
  if (
    names.length > 0 &&
    names.every((name) => !name.unknown && !SECRET_NAME.test(name.text) && !looksSecret(name.text))
  )
    return {};
  return { rating: { ...rating, impact: "outward", does: phrase`prints variables, which may hold secrets` } };
}

/** `ps e`, and `-E` on macOS, print every process's variables. On Linux, `-auxe` is read as `auxe`. */
function ratePs({ words, rating, args }: RatedCall): Reading {
  const operands = operandsOf(words).map(({ text }) => text);
  // What follows `o` is a list of columns.
  const flagsIn = (text: string): string => /^-?[a-np-zA-NP-Z]*/.exec(text)?.[0] ?? "";
  const showsVariables =
    operands.some((text, index) => flagsIn(text).includes("e") && !/^[a-z]{0,8}o$/i.test(operands[index - 1] ?? "")) ||
    args.map(({ text }) => flagsIn(text)).some((flags) => /^-.*e/.test(flags) && /[ux]/.test(flags)) ||
    words.options.some(({ spelling }) => spelling === "-E") ||
    args.some((arg) => /\benv(iron)?\b/.test(arg.text));
  if (!showsVariables) return {};
  return {
    rating: { ...rating, impact: "outward", does: phrase`prints the variables of processes, secrets included` },
  };
}

/** `%1` and `$!` are the command's own background jobs. */
function rateKill({ args, rating }: RatedCall): Reading {
  const [first, ...rest] = args;
  if (first && /^-(0|l)$/.test(first.text) && rest.every((arg) => !arg.text.startsWith("-"))) {
    return { rating: { impact: "look", does: phrase`checks that a process runs`, paths: [] } };
  }
  const processes = first && /^-\w+$/.test(first.text) ? rest : args;
  const isOwn = processes.length > 0 && processes.every((arg) => /^(%[\d%+]|"?\$!"?)$/.test(arg.text));
  return { rating: isOwn ? { impact: "work", does: phrase`stops its own background job`, paths: [] } : rating };
}

/** macOS also has `command` as a program, which runs another unless its first option asks where that is. */
function rateCommand({ args }: RatedCall): Reading {
  return /^-[vV]$/.test(args[0]?.text ?? "") ? { rating: { impact: "look", does: phrase`finds a program` } } : {};
}

const PACKAGES = `
  list|search|show|info|policy|depends|rdepends|madison|deps|outdated|leaves => look lists the machine's packages
  install|add|reinstall => outward@global installs {} for the whole machine
  remove|purge|autoremove|uninstall|rm|del => destroy@global removes[ {}] from the machine
  update|upgrade|dist-upgrade|full-upgrade => outward@global updates the machine's packages`;

export const SYSTEM: Table = {
  "which whereis": { kind: "plain", rates: "look finds a program" },
  type: "look finds a program",
  command: { finish: rateCommand },
  "whoami id groups uname uptime nproc free locale tty who lscpu lsblk getconf sw_vers netstat": {
    kind: "plain",
    rates: "look shows facts about the machine",
  },
  "vm_stat vmstat iostat system_profiler w last pstree top mdfind mdls locate tput clear":
    "look shows facts about the machine",
  pgrep: { kind: "plain", rates: "look lists processes", text: true },
  // The name in `-i @HOST` is looked up.
  lsof: {
    kind: "plain",
    options: "-i=?",
    noLookWith: /@[\w.-]{1,255}\.[a-z]/i,
    rates: "look lists processes",
    text: true,
  },
  ps: { kind: "plain", options: "-oOpuUCtgG=~ --sort=~ -Aaefxwl", rates: "look lists processes", finish: ratePs },
  printenv: { kind: "plain", rates: "look prints the variable {}", finish: ratePrintenv },
  kill: { rates: "outward stops the process {}", options: "-s=", text: true, free: "", finish: rateKill },
  "pkill killall": { rates: "outward stops every process that matches {}", text: true },
  ss: `
    -K|--kill|-D|--diag => outward closes connections
    look lists connections`,
  "hostname mount ifconfig": {
    rates: `
      . => look shows facts about the machine
      outward changes the machine's setup`,
    closed: true,
    options: "-AdfiIlsv -t= --fqdn --short --ip-address --all-ip-addresses",
  },
  sysctl: `
    -w|-p|-f|--write|--load|--system, ... *=* => outward changes the system's settings
    look reads the system's settings`,
  journalctl: `
    --vacuum-size|--vacuum-time|--vacuum-files => destroy deletes the system's logs
    --rotate|--flush|--sync|--relinquish-var|--smart-relinquish-var|--setup-keys|--update-catalog|--cursor-file|
      --image => outward changes the system's logs
    look reads the system's logs`,
  crontab: `
    -r => destroy deletes all scheduled jobs
    -l . => look lists scheduled jobs
    outward changes scheduled jobs`,
  "reboot shutdown halt poweroff": "destroy shuts the machine down",
  "mkfs fdisk parted wipefs": "destroy changes or erases a disk",
  systemctl: {
    kind: "tool",
    rates: `
      ., status|is-active|is-enabled|is-failed|list-units|list-unit-files|list-timers => look looks at services
      cat|show|show-environment => outward prints a service's settings, secrets included
      reboot|poweroff|halt => destroy shuts the machine down
      start|stop|restart|reload|enable|disable|mask|daemon-reload => outward changes the service[ {}]`,
    noLookWith: /^--im/,
    targets: "-H|--host@",
    globals: "--user --system --no-pager -q|--quiet -l|--full -a|--all --now --failed -t|--type= --state=",
    options: { "*": "-H|--host=" },
    opaque: "edit, set-environment",
  },
  "apt apt-get apt-cache": {
    kind: "tool",
    version: "-v",
    rates: PACKAGES,
    closed: true,
    // To apt-cache, `-s` names a file to write.
    noLookWith: /^-s$/,
    globals: "-y|--yes|--assume-yes -q|--quiet -s|--simulate --no-install-recommends -o|--option=% -c|--config-file=!",
    options: {
      "*": "-o|--option=% -c|--config-file=! -t= -yq",
      "list, search, show, depends, rdepends": `-a|--all-versions -n|--names-only -i|--installed --upgradable --upgradeable
        --manual-installed --full --recurse --no-recommends --no-suggests`,
    },
  },
  "dnf yum apk zypper port": {
    rates: PACKAGES,
    closed: true,
    options: "-aeiILqv --installed --available --upgrades --updates --all --showduplicates",
  },
  brew: {
    kind: "tool",
    rates: `
      services list|info, config|doctor, . => look lists the machine's packages
      services => outward starts or stops a service
      ${PACKAGES}`,
    version: "-v",
    // A formula in a file is Ruby, which it runs.
    noLookWith: /\.rb$|:\/\/|^--github$/,
    globals: "--prefix --cellar --repository --cache",
    groups: "services, bundle",
    opaque: "ruby, irb, sh, edit, bundle exec",
  },

  "open xdg-open": { rates: "outward opens {} in another application", connects: true },
  pbcopy: { rates: "outward replaces the clipboard", ignoresHelp: true },
  pbpaste: { rates: "outward reads the clipboard", ignoresHelp: true },
  "security op pass vault secret-tool ssh-add ssh-keygen gpg": {
    rates: `
      ... delete*|rm|destroy => destroy deletes a credential
      outward handles credentials`,
  },
  defaults: `
    read * *, read-type|domains => look reads an application's settings
    read => outward prints all of an application's settings, tokens included
    write => outward changes an application's settings`,
  launchctl: "list => look lists services",
  "diskutil hdiutil": `
    list|info => look lists disks
    erase*|zero*|secureErase|partitionDisk|reformat => destroy erases a disk
    mount|unmount|attach|detach|eject => outward attaches or detaches a disk`,
  "xcode-select": { rates: "-p|--print-path . => look shows where Xcode is", closed: true, options: "-p|--print-path" },
  xcodebuild: "task builds or tests the project",
};
