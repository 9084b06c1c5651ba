// The places that hold what was installed or downloaded, and nothing of the user's own.
import { words } from "../../base/word-lists.js";
import { AGENT_PACKAGES } from "../../paths/agent-settings.js";
import { childOf, isWithin } from "../../paths/disk.js";
import type { Projects } from "../../paths/projects.js";

const OF_SYSTEM =
  /^\/(usr|s?bin|lib\w*|(private\/)?etc|opt|nix|snap|sys|System|Library|Applications|home\/linuxbrew|(private\/)?var\/(log|cache|lib\/(dpkg|apt|rpm)))(?=\/|$)/;
/** Below a process, these lead to the files that it has open, or to its memory. */
const OF_KERNEL =
  /^\/proc(?!.*\/(fd|cwd|root|mem|kcore|map_files)(\/|$))(\/|$)|^\/dev\/(null|zero|u?random|stdin|tty|fd\/\d+)$/;
const PACKAGE_CACHES = [
  ...words(`.cargo/registry .cargo/git .rustup go/pkg .m2/repository .gradle/caches .gradle/wrapper .ivy2/cache
  .npm .pnpm-store .local/share/pnpm Library/pnpm .yarn/berry/cache .bun/install .nvm/versions .volta/tools
  .local/share/fnm .pyenv/versions .rbenv/versions .rvm/gems .asdf/installs .sdkman/candidates .local/share/mise/installs
  .local/share/uv/python .local/share/uv/tools .local/share/virtualenvs .virtualenvs .local/pipx .local/share/pipx .local/lib
  .local/share/gem .gem/ruby .nuget/packages .pub-cache/hosted .pub-cache/git .hex/packages .conda/envs .conda/pkgs miniconda3
  miniforge3 anaconda3 Library/Python Library/Developer/Xcode/DerivedData`),
  ...words(
    "pip uv pypoetry pre-commit go-build yarn Yarn pnpm node node-gyp deno typescript composer Homebrew ms-playwright",
  ).flatMap((tool) => [`.cache/${tool}`, `Library/Caches/${tool}`]),
  ...AGENT_PACKAGES,
];

/** Whether a real path is in one of the system's directories, or in a tool's cache of packages. */
export function isShared(path: string, { home, own }: Projects): boolean {
  if (home !== "/" && isWithin(path, home)) return PACKAGE_CACHES.some((name) => isWithin(path, childOf(home, name)));
  if (OF_KERNEL.test(path)) return true;
  const system = OF_SYSTEM.exec(path)?.[0];
  if (system === undefined) return false;
  // Where home or the project lies in such a directory, as /usr/src/app does, what is beside it is somebody's work too.
  const branch = childOf(system, path.slice(system.length + 1).split("/", 1)[0] ?? "");
  return ![home, own].some((place) => place !== undefined && isWithin(place, path === system ? system : branch));
}
