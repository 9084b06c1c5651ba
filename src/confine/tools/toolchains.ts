// The user's toolchains, which a confined command may read and never change.

import { isCredentialPath } from "../../base/credential-names.js";
import { findSecrets } from "../../base/secrets.js";
import { words } from "../../base/word-lists.js";
import { childOf, isWithin, lineage, nameOf, parentOf } from "../../paths/disk.js";
import { entriesOf, search, statOf } from "../files/look.js";
import { type Mount, mountAround } from "../files/mounts.js";
import { Survey } from "./survey.js";

/** These hold only programs, so they are shown whole, whether or not PATH leads there yet. */
const KNOWN = words(`
  $NVM_DIR ~/.nvm $XDG_CONFIG_HOME/nvm $FNM_DIR ~/.fnm $XDG_DATA_HOME/fnm $VOLTA_HOME ~/.volta $NODENV_ROOT ~/.nodenv
  $BUN_INSTALL/bin $BUN_INSTALL/install/global ~/.deno/bin $PNPM_HOME $XDG_CONFIG_HOME/yarn/global
  $PYENV_ROOT ~/.pyenv $VIRTUAL_ENV ~/.local/lib $XDG_DATA_HOME/pypoetry/venv $PIPX_HOME ~/.local/pipx $XDG_DATA_HOME/pipx
  $WORKON_HOME ~/.virtualenvs $XDG_DATA_HOME/virtualenvs ~/.venvs ~/venvs ~/.venv ~/venv
  $UV_PYTHON_INSTALL_DIR $XDG_DATA_HOME/uv/python $UV_TOOL_DIR $XDG_DATA_HOME/uv/tools
  $CONDA_PREFIX $MAMBA_ROOT_PREFIX ~/miniconda3 ~/anaconda3 ~/miniforge3 ~/mambaforge ~/micromamba ~/.conda/envs ~/.pixi/envs
  $RBENV_ROOT ~/.rbenv ~/.rvm ~/.rubies $GEM_HOME ~/.gem/ruby $XDG_DATA_HOME/gem/ruby
  $ASDF_DIR $ASDF_DATA_DIR ~/.asdf $MISE_DATA_DIR $XDG_DATA_HOME/mise $XDG_STATE_HOME/mise/trusted-configs
  $SDKMAN_DIR ~/.sdkman ~/.jenv ~/.jdks $JAVA_HOME $MAVEN_HOME $M2_HOME $GRADLE_HOME $ANDROID_HOME $ANDROID_SDK_ROOT
  $RUSTUP_HOME ~/.rustup $CARGO_HOME/bin $CARGO_HOME/env $GOROOT $GOBIN ~/go/bin ~/.goenv $DOTNET_ROOT ~/.ghcup ~/.opam`);
/** What the programs in an unknown `X/bin` may need from `X`. */
const BESIDE = words("lib lib64 libexec include share conf boot jmods release pyvenv.cfg ssl");
/** Files that show `X` to be an installed toolchain and nothing else, so that all of it is shown. */
const INSTALLED = words("pyvenv.cfg conda-meta pkg/tool lib/jvm.cfg lib/rustlib");
const OF_PROJECT = words(".git .hg .jj package.json pyproject.toml Cargo.toml go.mod Gemfile pom.xml mix.exs");
const IS_BIN = /\/(\.?bin|sbin|condabin|shims)$/;
/** The system's own programs link only to the system. Under WSL, Windows adds many slow directories that are of no use. */
const PASSED_OVER = /^(\/usr)?\/s?bin$|^\/mnt\/[a-z]\//;
const MAX_SINGLE_PROGRAMS = 50;
/** Libraries are full of files that are only named like credentials. */
const UNSEARCHED = /^(lib(64)?|include|share|pkgs|src|tests?|node_modules|site-packages|gems|store|conda-meta|\.git)$/;
const MAY_HOLD_SECRET = /^(\.?npmrc|pip\.conf|\.condarc|settings\.xml)$/;

export const pathEntries = (survey: Survey): string[] =>
  (survey.variable("PATH") ?? "").split(":").filter((entry) => entry.startsWith("/"));

/** `more` are directories of programs that settings name. */
export function toolchains(survey: Survey, more: string[]): Mount[] {
  const { cwd, profile } = survey.setting;
  const known = KNOWN.flatMap((spelling) => show(survey, survey.expand(spelling)));
  const entries = [...pathEntries(survey), ...more].filter((entry) => !PASSED_OVER.test(entry));
  const venvs = [cwd, ...profile.projects].flatMap((directory) => [`${directory}/.venv`, `${directory}/venv`]);
  const interpreters = [...venvs, survey.expand("$VIRTUAL_ENV")].flatMap((venv) => (venv ? python(survey, venv) : []));
  const linked = venvs.flatMap((venv) => linkedVenv(survey, venv));
  return [...known, ...entries.flatMap((entry) => onPath(survey, entry, known)), ...interpreters, ...linked];
}

/** A project's venv may be a link. It counts if it leads to a venv that no confined code could have made. */
function linkedVenv(survey: Survey, venv: string): Mount[] {
  const { real, links } = survey.follow(venv);
  const isVenv = survey.placeOf(real) === undefined && statOf(`${real}/pyvenv.cfg`) && !holdsAny(real, OF_PROJECT);
  return isVenv ? [...links, ...show(survey, real)] : [];
}

function show(survey: Survey, path: string | undefined): Mount[] {
  const route = path === undefined ? undefined : survey.follow(path);
  if (!route || route.isPlanted || !statOf(route.real) || survey.isPrivate(route.real)) return [];
  return isCredentialPath(route.real) ? [] : [...route.links, { kind: "read", path: route.real }];
}

function onPath(survey: Survey, entry: string, known: Mount[]): Mount[] {
  const { real, links, isPlanted } = survey.follow(entry);
  if (isPlanted || !statOf(real)?.isDirectory()) return [];
  if (mountAround(real, known)?.kind === "read") return links;
  // A directory may hold hundreds of links, so only its listing is looked at again before each command.
  const once = new Survey(survey.setting, survey.view, survey.closed);
  const names = survey.list(real);
  const linked = entriesOf(real).flatMap((one) => (one.isSymbolicLink() ? program(once, childOf(real, one.name)) : []));
  if (IS_BIN.test(real)) return [...links, ...withNeighbours(survey, real), ...linked];
  const holdsMore = survey.isPrivate(real) || isInProject(survey, real);
  const isWide = holdsMore || parentOf(real) === survey.setting.home;
  if (!isWide || survey.isWritable(real)) return [...show(survey, entry), ...linked];
  // Of home, a project or a directory such as ~/Downloads, only the programs are shown.
  const programs = names.map((name) => childOf(real, name)).filter(isProgram);
  const parts = [...programs.slice(0, MAX_SINGLE_PROGRAMS), ...(holdsMore ? [] : [`${real}/lib`])];
  return [...links, ...parts.flatMap((path) => show(once, path)), ...linked];
}

function isProgram(path: string): boolean {
  const stats = statOf(path);
  return !!stats?.isFile() && (stats.mode & 0o100) > 0;
}

const holdsAny = (directory: string, names: string[]): boolean => names.some((name) => statOf(`${directory}/${name}`));

const isInProject = ({ setting }: Survey, path: string): boolean =>
  lineage(path).some((directory) => !isWithin(setting.home, directory) && holdsAny(directory, OF_PROJECT));

/** A directory of programs, with what they need beside it. The rest of home, or of a project, is not that. */
function withNeighbours(survey: Survey, bin: string): Mount[] {
  const prefix = parentOf(bin);
  if (survey.isPrivate(prefix)) return show(survey, bin);
  if (nameOf(prefix) === "node_modules" || holdsAny(prefix, INSTALLED)) {
    if (!holdsAny(prefix, OF_PROJECT)) return [...show(survey, prefix), ...python(survey, prefix)];
  }
  const beside = isInProject(survey, prefix) ? [] : BESIDE;
  return [bin, ...beside.map((name) => childOf(prefix, name))].flatMap((path) => show(survey, path));
}

/** What a link among programs leads to. */
function program(survey: Survey, link: string): Mount[] {
  const { real, links, isPlanted } = survey.follow(link);
  if (isPlanted || !isProgram(real) || survey.isWritable(real)) return [];
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  const isInstalled = IS_BIN.test(parentOf(real)) && !isInProject(survey, real);
  const around = packages ? show(survey, packages) : isInstalled ? withNeighbours(survey, parentOf(real)) : [];
  const mounts = around.length > 0 ? around : show(survey, real);
  return mounts.length > 0 ? [...links, ...mounts] : [];
}

/** The interpreter of a venv. Confined code may have set the link, so it counts only if it leads to an installed Python. */
function python(survey: Survey, venv: string): Mount[] {
  const { real, links } = survey.follow(`${venv}/bin/python`);
  const prefix = /^(.+)\/bin\/(python|pypy)[\d.]*t?$/.exec(real)?.[1];
  if (prefix === undefined || survey.isWritable(real) || !isProgram(real)) return [];
  const library = entriesOf(`${prefix}/lib`).find(({ name }) => statOf(`${prefix}/lib/${name}/os.py`));
  if (!library || holdsAny(prefix, OF_PROJECT)) return [];
  const parts = survey.isPrivate(prefix) ? [real, `${prefix}/lib/${library.name}`] : words("bin lib include ssl");
  return [...links, ...parts.flatMap((part) => show(survey, part.startsWith("/") ? part : `${prefix}/${part}`))];
}

/** The credentials that people leave among their programs. */
export function credentialsAmong(survey: Survey, mounts: Mount[]): string[] {
  const once = new Survey(survey.setting, survey.view, survey.closed);
  const holdsSecret = (text = ""): boolean => text.includes("<password>") || findSecrets(text).length > 0;
  const roots = new Set(mounts.flatMap(({ kind, path }) => (kind === "read" && !survey.isWritable(path) ? path : [])));
  return [...roots].flatMap((root) => {
    survey.stat(root, true);
    return search(root, 20_000, (path, entry, depth) => {
      if (!entry.isFile()) return depth < 5 && !UNSEARCHED.test(entry.name) ? "enter" : "skip";
      if (entry.name.endsWith(".pem")) return once.read(path)?.includes("PRIVATE KEY") ? "take" : "skip";
      if (MAY_HOLD_SECRET.test(entry.name)) return holdsSecret(once.read(path)) ? "take" : "skip";
      const isCommand = (): boolean => isProgram(path) && /^[^.]+$/.test(entry.name) && !entry.name.startsWith("id_");
      return isCredentialPath(path, root) && !isCommand() ? "take" : "skip";
    }).found;
  });
}
