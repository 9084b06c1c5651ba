import { childOf, type Disk, isWithin, nameOf } from "./disk.js";
import type { Arg } from "./effect.js";
import { matchGlob, splitGlob } from "./glob.js";
import { likelyGlob } from "./word.js";

const IN_HOME =
  `.ssh .aws .azure .gnupg .kube .docker/config.json .config/gh .config/gcloud .config/op .netrc .npmrc .pypirc .pgpass
  .git-credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .terraform.d/credentials.tfrc.json .vault-token
  .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .password-store Library/Keychains`.split(/\s+/);
const BY_NAME =
  /^(\.env(rc)?(\.(?!.*(example|sample|template|dist|defaults)$).+)?|\.netrc|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|.+\.(pem|p12|pfx))$/i;
const OF_SYSTEM = /^\/(private\/)?etc\/(g?shadow|ssh\/ssh_host_\w+_key)$|^\/(proc|dev)\/(.+\/)?environ$/;
/** The directories that hold a process's variables, however deep. */
const OF_PROCESSES = /^\/proc(\/(\d+|(thread-)?self|[^/]*[*?$][^/]*)(\/task(\/[^/]+)?)?)?$/;
/** What a glob is tried against, since files are not listed. */
const USUAL_NAMES = [".env", ".env.local", ".env.production"];

/** Recognises the files and directories that hold keys and tokens. */
export class Credentials {
  private places?: string[];

  constructor(
    private readonly disk: Disk,
    private readonly home: () => string,
  ) {}

  /** The credential that a word names from a real directory, if it does. */
  namedBy(arg: Arg, from: string): string | undefined {
    const glob = likelyGlob(arg);
    if (glob !== undefined) return this.fittedBy(glob, from);
    if (arg.text.length > 1024 || arg.text.includes("\n")) return undefined;
    // A path may also follow an option's name, a revision or curl's `@`.
    for (const word of new Set([arg.text, arg.text.replace(/^.*[=@:]/, "")])) {
      const { path } = this.disk.resolve(word, from, false);
      const target = this.disk.resolve(word, from).path;
      const found = this.at(path) ?? (target === path ? undefined : this.at(target));
      if (found) return found;
    }
    return undefined;
  }

  /** A credential that a search through this real directory would read. */
  below(directory: string, hidden: boolean): string | undefined {
    if (OF_PROCESSES.test(directory)) return "/proc/*/environ";
    return this.inHome().find(
      (place) => isWithin(place, directory) && (hidden || !place.includes("/.", directory.length - 1)),
    );
  }

  private at(path: string): string | undefined {
    // A virtual environment is often called `.env`.
    if (OF_SYSTEM.test(path) || (BY_NAME.test(nameOf(path)) && this.disk.inspect(path)?.kind !== "directory")) {
      return this.around(path) ?? path;
    }
    return this.around(path);
  }

  private around(path: string): string | undefined {
    const start = childOf(this.home(), "").toLowerCase();
    const folded = path.toLowerCase();
    if (!folded.startsWith(start)) return undefined;
    const relative = folded.slice(start.length);
    const name = IN_HOME.find((one) => isWithin(relative, one.toLowerCase()));
    return name && childOf(this.home(), name);
  }

  private fittedBy(glob: string, from: string): string | undefined {
    const { fixed, rest } = splitGlob(glob);
    const start = this.disk.resolve(fixed, from).path;
    if (rest === "") return this.at(start);
    const last = nameOf(rest);
    const fits = (part: string, name: string): boolean => matchGlob(part, name, false, this.disk.budget);
    const whole = childOf(start, rest);
    if (BY_NAME.test(last) || USUAL_NAMES.some((name) => fits(last, name))) return whole;
    // /proc is never listed, so the shape decides: /proc/PID/environ or /proc/PID/task/TID/environ.
    const [, top = "", ...below] = whole.split("/");
    if ([2, 4].includes(below.length) && fits(top, "proc") && fits(last, "environ")) return whole;
    for (const path of [start, ...this.disk.expand(rest, start, this.inHome())]) {
      const found = this.at(path);
      if (found) return found;
    }
    return undefined;
  }

  private inHome(): string[] {
    this.places ??= IN_HOME.map((name) => childOf(this.home(), name));
    return this.places;
  }
}
