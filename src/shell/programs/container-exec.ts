// Finds the container and the command of `docker exec` and `kubectl exec`.
import { quoteWords } from "../../base/quote.js";
import type { Arg } from "../arg.js";
import { type Options, readOptions, valuesGiven } from "../rating/options.js";
import type { RatedCall } from "../rating/program.js";
import type { Reading } from "../rating/reading.js";
import { named } from "../rating/targets.js";

const DOCKER_GLOBALS = "-c|--context= -H|--host= -f|--file= -p|--project-name= --profile=";
const DOCKER_EXEC = "-i|--interactive -t|--tty -T|--no-TTY -u|--user= -w|--workdir=";
const KUBECTL_EXEC = "-i|--stdin -t|--tty -q|--quiet --context= --cluster= -n|--namespace= -c|--container=";

/** The place is named by all that chooses it, from the widest to the container. */
function carrying({ args, env }: RatedCall, all: Options[], place: Arg[], command: Arg[]): Reading {
  const isRead = !all.some(({ unsure }) => unsure) && !env?.size && args.every((arg) => !arg.unknown);
  if (!isRead || command.length === 0 || place.some((arg) => named(arg).name === undefined)) return {};
  return {
    carries: {
      command: quoteWords(command.map(({ text }) => text)),
      place: place.map(({ text }) => text).join(" "),
      directory: valuesGiven(all, "-w").at(-1)?.text,
    },
  };
}

export function dockerExec(call: RatedCall): Reading {
  const { name, args } = call;
  const at = args.findIndex(({ text }) => text === "exec");
  const before = readOptions(name, args.slice(0, Math.max(at, 0)), DOCKER_GLOBALS);
  if (at < 0 || !/^(container|compose|)$/.test(before.operands.map(({ text }) => text).join(" "))) return {};
  const after = readOptions(name, args.slice(at + 1), DOCKER_EXEC, { leading: true });
  const [container, ...command] = after.operands;
  const place = [...valuesGiven([before], "-c", "-H", "-p", "-f"), ...(container ? [container] : [])];
  return carrying(call, [before, after], place, command);
}

export function kubectlExec(call: RatedCall): Reading {
  const { name, args } = call;
  const dashes = args.findIndex(({ text }) => text === "--");
  const own = readOptions(name, args.slice(0, Math.max(dashes, 0)), KUBECTL_EXEC);
  const [verb, pod, more] = own.operands;
  if (verb?.text !== "exec" || !pod || more) return {};
  return carrying(call, [own], [...valuesGiven([own], "--context", "--cluster", "-n"), pod], args.slice(dashes + 1));
}
