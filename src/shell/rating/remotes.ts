// A project's own code is no longer local work once a variable or an option points it at production or another machine.
import { type Arg, attached, knownPart } from "../arg.js";
import type { Target } from "../effect.js";
import type { Run } from "../findings.js";
import { environmentOf } from "../syntax/assignments.js";
import type { State } from "../syntax/state.js";
import { productionIn } from "./environments.js";
import { isBuilding } from "./guess.js";
import type { Rating } from "./reading.js";
import { addressOf, distinct, isUrl, SOME_TARGET } from "./targets.js";

const CHOOSES_TARGET = /^(AWS_PROFILE|KUBECONFIG|DOCKER_(HOST|CONTEXT)|CLOUDSDK_CORE_PROJECT|TF_WORKSPACE)$/;
const DATABASE = "(db|database|pg|postgres(ql)?|mysql|mongo(db)?|redis|sql|datasource|direct)";
const NAMES_DATABASE = new RegExp(
  `(^|[_-])${DATABASE}[_-]?(url|uri|dsn|host(name)?|server)$|^(--)?dsn$|connection[_-]?string$`,
  "i",
);
/** The options whose value says which environment's settings to use. */
const PICKS_ENVIRONMENT =
  /^(-[ecfhP]|--([\w-]+-)?(env(ironment)?|env-file|stage|settings|config(uration)?|profiles?|mode|target|file|db|database|connection|host|url|uri|tier)|-D[\w.]+)$/;
const LOCAL_URL = /^(file|sqlite3?):/;

/** A variable, or an option with its value. */
type NamedValue = [name: string, value: Arg];

function settingsIn(args: Arg[]): NamedValue[] {
  return args.flatMap((arg, index): NamedValue[] => {
    const [start, name] = /^(-{0,2}[\w.-]+)=/.exec(knownPart(arg)) ?? [];
    if (start && name) return [[name, attached(arg, start.length)]];
    const next = args[index + 1];
    if (arg.unknown || !arg.text.startsWith("-")) return [];
    return [[arg.text, next && !next.text.startsWith("-") ? next : { text: "" }]];
  });
}

/** A host with no dot is a container beside the project. */
function databaseOf([name, value]: NamedValue): Target | undefined {
  if (!NAMES_DATABASE.test(name) && name !== "--host") return undefined;
  if (value.unknown && !isUrl(value))
    return /test|local|dev|tmp/i.test(value.text) || name === "--host" ? undefined : SOME_TARGET;
  const [, host] = /\b(?:host|server)=([\w.-]+)/i.exec(value.text) ?? [];
  const isHost = host !== undefined || isUrl(value) || /host|server/i.test(name);
  const target = isHost && !LOCAL_URL.test(value.text) ? addressOf(host ? { text: host } : value) : undefined;
  return target?.kind === "address" && target.name?.includes(".") ? target : undefined;
}

function productionOf([name, value]: NamedValue): Target | undefined {
  const isOption = name.startsWith("-");
  // `PROD=1` and `--prod` say it by their names.
  const byName = /^(--)?(is_)?prod(uction)?$/i.test(name) && !/^(0|false|no)$/.test(value.text);
  const saysIt = (!isOption || PICKS_ENVIRONMENT.test(name)) && !/[\s(]/.test(value.text);
  // Of a path, only the last name tells.
  const word = byName ? "production" : saysIt ? productionIn(value.text.replace(/^\/.*\//, "")) : undefined;
  if (word === undefined) return undefined;
  return value.unknown ? SOME_TARGET : { kind: "other", name: word };
}

/** The hosts, accounts, clusters and environments that a run's variables or options point it at. */
export function remotesOf(state: State, { located, program, args, reading }: Run, rating: Rating): Target[] {
  const env = environmentOf(state);
  const named = [...env.values(), ...(rating.guessed ? args : [])];
  const addresses = named.filter((arg) => isUrl(arg) && !LOCAL_URL.test(arg.text)).map(addressOf);
  const chosen = [...env].filter(([name]) => CHOOSES_TARGET.test(name));
  const targets: Target[] = [
    ...addresses.filter(({ kind }) => kind === "address"),
    ...chosen.map(([, value]): Target => ({ name: value.unknown ? undefined : value.text, kind: "other" })),
  ];
  // Tools for files and git run none of the project's code, so its environment means nothing to them.
  const runsNoCode = program?.kind === "strict" || reading.files !== undefined || /^(git|chmod|bd)$/.test(located.name);
  if (runsNoCode || rating.impact === "look" || isBuilding(located.name, args)) return targets;
  // Harmless variables count here, since NODE_ENV is one.
  const variables = [...state.variables].flatMap(([name, { value, exported }]): NamedValue[] =>
    exported ? [[name, value]] : [],
  );
  const settings = [...variables, ...settingsIn(args)];
  return distinct([...targets, ...settings.flatMap((setting) => databaseOf(setting) ?? productionOf(setting) ?? [])]);
}
