import { splitWords } from "../../policy/shorthand.js";
import { EXIT } from "../exit.js";
import { SEARCH_END } from "../self.js";

export interface Job {
  label: string;
  command: string[];
  environment: Record<string, string>;
  logFile: string;
}

const RESTART_DELAY_SECONDS = 10;

/** systemd reads C escapes inside quotes, and % anywhere. */
function quote(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("%", "%%")}"`;
}

export function systemdUnit({ command: [program = "", ...args], environment }: Job): string {
  return `[Unit]
Description=sayso, which asks before agents run shell commands

[Service]
ExecStart=${[quote(program), ...args.map((arg) => quote(arg).replaceAll("$", "$$$$"))].join(" ")}
${Object.entries(environment)
  .map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`)
  .join("\n")}
Restart=on-failure
RestartSec=${RESTART_DELAY_SECONDS}
# A bad config needs a person.
RestartPreventExitStatus=${EXIT.config}
# Agents that sayso resumed outlive a restart.
KillMode=process

[Install]
WantedBy=default.target
`;
}

/** launchd restarts on every failure or on none, so this passes a bad config off as a clean exit. */
const SUPERVISOR = `"$@" & trap 'kill $!; wait; exit 0' TERM; wait $!; s=$?; [ $s -eq ${EXIT.config} ] || exit $s`;

export function launchdPlist({ label, command, environment, logFile }: Job): string {
  const text = (value: string): string => `<string>${value.replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`)}</string>`;
  const lines = (items: string[]): string => items.map((item) => `\n    ${item}`).join("");
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${text(label)}
  <key>ProgramArguments</key>
  <array>${lines(["/bin/sh", "-c", SUPERVISOR, "sayso", ...command].map(text))}
  </array>
  <key>EnvironmentVariables</key>
  <dict>${lines(Object.entries(environment).map(([name, value]) => `<key>${name}</key>${text(value)}`))}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>${RESTART_DELAY_SECONDS}</integer>
  <key>AbandonProcessGroup</key><true/>
  <key>StandardOutPath</key>${text(logFile)}
  <key>StandardErrorPath</key>${text(logFile)}
</dict>
</plist>
`;
}

/** The paths of Node and sayso in a service's file, and whether it looks for others once they are gone. */
export function programsOf(text: string): { paths: string[]; searches: boolean } {
  const words = commandOf(text);
  const search = words.find((word) => word.endsWith(SEARCH_END));
  if (!search) {
    const serve = words.indexOf("serve");
    return { paths: words.slice(0, Math.max(serve, 0)).filter((word) => word.startsWith("/")), searches: false };
  }
  const assigned = splitWords(search)?.flatMap(({ text }) => /^(?:node|script)=(\/.*);$/s.exec(text)?.[1] ?? []);
  return { paths: assigned ?? [], searches: true };
}

function commandOf(text: string): string[] {
  const line = /^ExecStart=(.*)$/m.exec(text)?.[1];
  if (line) return splitWords(line)?.map((word) => word.text.replace(/([%$])\1/g, "$1")) ?? [];
  const array = /<array>(.*?)<\/array>/s.exec(text)?.[1] ?? "";
  return [...array.matchAll(/<string>([^<]*)</g)].map(([, word = ""]) =>
    word.replace(/&#(\d+);/g, (_, code: string) => String.fromCharCode(Number(code))),
  );
}
