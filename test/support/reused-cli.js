// Runs the built CLI again and again in one process, one command at a time: node --expose-gc reused-cli.js SAYSO
// A command that leaves anything behind ends the process, as it would have ended its own.
import { subscribe } from "node:diagnostics_channel";
import { fstatSync, readdirSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { pathToFileURL } from "node:url";

/** How long a command that has called `process.exit` gets to close what it has open. */
const CLOSING_MS = 1000;
const EVENTS = ["SIGINT", "SIGTERM", "SIGHUP", "unhandledRejection"];
/** Node's own status for a program whose top-level await never ends. */
const UNFINISHED = 13;

const sayso = process.argv[2];
const main = new URL("main.js", pathToFileURL(sayso));
const exit = process.exit.bind(process);
let command;

/** The open files, each as its descriptor and its inode. */
function openFiles() {
  return readdirSync("/dev/fd").flatMap((descriptor) => {
    try {
      const stats = fstatSync(Number(descriptor));
      return stats.isFile() ? [`${descriptor} ${stats.ino}`] : [];
    } catch {
      return [];
    }
  });
}

async function holdsFiles() {
  const holdsAny = () => openFiles().some((file) => !command.openFiles.includes(file));
  if (!holdsAny()) return false;
  // SQLite lets go of a closed database only when its statements have been collected.
  globalThis.gc();
  await setImmediate();
  return holdsAny();
}

subscribe("child_process", ({ process: child }) => command?.children.push(child));

process.exit = (status) => {
  // init and doctor end themselves by a timer, which can go off when they are long over.
  if (status === undefined && !command?.hasReturned) return;
  process.exitCode = status ?? process.exitCode;
  // A daemon that fails does not tidy up.
  if (!command || (command.args[0] === "serve" && status !== 0)) exit();
  command.closing ??= setTimeout(exit, CLOSING_MS).unref();
};

async function run({ args, env, cwd, endMark }) {
  const begun = { args, endMark, children: [], openFiles: openFiles(), hasReturned: false, isTestOver: false };
  command = begun;
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [process.execPath, sayso, ...args];
  // The command is over once nothing keeps the process alive.
  process.channel.unref();
  // The query makes Node run main.js anew. What it imports stays loaded.
  await import(`${main}?${endMark}`);
  begun.hasReturned = true;
}

function stopDaemon() {
  command.isTestOver = true;
  if (!process.emit("SIGTERM")) exit();
}

process.on("message", (message) => (message === "stop" ? stopDaemon() : run(message)));

process.on("beforeExit", async () => {
  if (!command.hasReturned) exit(UNFINISHED);
  const hasChildren = command.children.some((child) => child.exitCode === null && child.signalCode === null);
  if (hasChildren || process.stdin.destroyed || (!command.isTestOver && (await holdsFiles()))) exit();

  clearTimeout(command.closing);
  for (const event of EVENTS) process.removeAllListeners(event);
  for (const output of [process.stdout, process.stderr]) {
    output.removeAllListeners("error").write(`${command.endMark}${process.exitCode ?? 0}\n`);
  }
  process.exitCode = undefined;
  command = undefined;
  process.channel.ref();
});

process.on("disconnect", () => exit());
