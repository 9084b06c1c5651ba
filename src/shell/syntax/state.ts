// What the shell knows at one point of a command. A state is never changed: each step gives a new one.
import type { Budget } from "../../paths/budget.js";
import { type Arg, anyValue, isNumber } from "../arg.js";

const MAX_DIRECTORIES = 32;

/** A directory that the shell may be in. `cd ..` goes by the logical path, and all else by the real one. */
export interface Directory {
  logical: string;
  real: string;
}

interface Variable {
  value: Arg;
  /** Whether programs may get it in their environment. */
  exported: boolean;
}

export interface State {
  directories: readonly Directory[];
  /** The shell may also be in a directory that cannot be told, so a relative path could lead anywhere. */
  lost: boolean;
  /** The variables that the command has set. Any other may be inherited, with any value. */
  variables: ReadonlyMap<string, Variable>;
  /** The `bin` of each virtual environment that may lead PATH. Undefined stands for none. */
  environments: readonly (string | undefined)[];
  /** The last of the command's switches of branch that has surely happened, by its place among them. */
  switched?: number;
}

/** The state after a part of a command, by whether that part succeeded. */
export interface Flow {
  ok: State;
  failed: State;
  /** What that part printed, if it is one program and the table says so. */
  printed?: Arg;
}

export function eitherWay(state: State): Flow {
  return { ok: state, failed: state };
}

export function lose(state: State): State {
  return state.lost ? state : { ...state, lost: true };
}

export function realDirectories({ directories }: State): string[] {
  return [...new Set(directories.map((directory) => directory.real))];
}

/** What `$PWD` and `pwd` give. */
export function workingDirectory(state: State): Arg {
  const [only] = state.directories;
  const isSure = only && !state.lost && realDirectories(state).length === 1;
  return isSure ? { text: only.logical } : anyValue("$PWD", { prefix: "/", plain: true });
}

export function assign(state: State, name: string, value: Arg, exports = false): State {
  const exported = exports || !!state.variables.get(name)?.exported;
  return { ...state, variables: new Map(state.variables).set(name, { value, exported }) };
}

export function withDirectories(state: State, all: readonly Directory[]): State {
  const directories = [...new Map(all.map((directory) => [directory.logical, directory])).values()];
  const lost = state.lost || directories.length > MAX_DIRECTORIES;
  return { ...state, directories: directories.slice(0, MAX_DIRECTORIES), lost };
}

/** What holds of a variable that is one or the other. Undefined stands for an inherited one. */
function joinVariable(name: string, first: Variable | undefined, second: Variable | undefined): Variable {
  const exported = !!(first?.exported || second?.exported);
  if (first && second && isSame(first.value, second.value)) return { value: first.value, exported };
  const number = first && second && isNumber(first.value) && isNumber(second.value);
  const secret = first?.value.unknown?.secret ?? second?.value.unknown?.secret;
  return { value: anyValue(`$${name}`, { number: number || undefined, secret }), exported };
}

/** The state that covers both. */
export function join(first: State, second: State, budget: Budget): State {
  if (first === second) return first;
  budget.spend(4 + first.directories.length + second.directories.length + first.environments.length);
  let { variables } = first;
  if (variables !== second.variables) {
    const names = [...new Set([...variables.keys(), ...second.variables.keys()])];
    budget.spend(4 * names.length);
    variables = new Map(
      names.map((name) => [name, joinVariable(name, first.variables.get(name), second.variables.get(name))]),
    );
  }
  const environments = [...new Set([...first.environments, ...second.environments])];
  const lost = first.lost || second.lost;
  const switched = first.switched === second.switched ? first.switched : undefined;
  return withDirectories({ ...first, lost, variables, environments, switched }, [
    ...first.directories,
    ...second.directories,
  ]);
}

/** Whether `wider`, which was joined from `state`, has nothing new. */
export function isUnchanged(state: State, wider: State): boolean {
  const sameDirectories = state.lost || (!wider.lost && wider.directories.length === state.directories.length);
  const sameVariables = [...wider.variables].every(([name, variable]) => isSame(variable, state.variables.get(name)));
  return sameDirectories && sameVariables && wider.environments.length === state.environments.length;
}

function isSame(first: object, second: object | undefined): boolean {
  return first === second || JSON.stringify(first) === JSON.stringify(second);
}
