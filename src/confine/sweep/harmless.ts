// The settings of git that a confined command may change. Any other could make git run code, or send it elsewhere.

import { resolve } from "node:path";
import { anyOf } from "../../base/word-lists.js";
import { isWithin } from "../../paths/disk.js";
import { realPathOf } from "../files/look.js";
import { namedIn } from "../repository.js";

export interface ConfigFacts {
  gitDir: string;
  /** The work trees that the command may change. */
  trees: readonly string[];
  /** The command made this repository, so its remotes replace none of the person's. */
  isNew: boolean;
  /** All keys of the file. */
  keys: ReadonlySet<string>;
}

const ANY_VALUE = anyOf(String.raw`
  core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)
  core\.(autocrlf|eol|safecrlf|quotepath|longpaths|whitespace|untrackedcache|sparsecheckout(cone)?)
  extensions\.(worktreeconfig|objectformat|refstorage|relativeworktrees)
  index\.(sparse|version)
  user\.(name|email)
  branch\..+\.(merge|rebase|description|(vscode|gh)-merge-base|github-pr-[a-z-]+)
  submodule\.(.+\.)?active
  submodule\..+\.(branch|ignore|shallow)
  init\.defaultbranch
  pull\.(rebase|ff)
  push\.autosetupremote
  fetch\.prune
  merge\.(ff|conflictstyle)
  rebase\.(autostash|autosquash|updaterefs)
  rerere\.(enabled|autoupdate)
  (commit|tag)\.gpgsign
  gc\.auto
  lfs\.(repositoryformatversion|.+\.access)
  (advice|color)\..+`);
/** Hooks there are the project's own files. */
const USUAL_HOOKS = /^(\.\/)?(\w[\w.-]*\/)*(\.husky(\/_)?|\.?(git[-_]?)?hooks)\/?$/;
const NETWORK_URL = /^((https?|ssh|git):\/\/\w|\w[\w.-]*@\w[\w.-]*:(?!:))/;

export function isHarmless(key: string, value: string, { gitDir, trees, isNew, keys }: ConfigFacts): boolean {
  const isSubmodule = gitDir.includes("/modules/");
  switch (key.replace(/\..*\./s, ".*.")) {
    case "core.hookspath":
      return USUAL_HOOKS.test(value);
    case "core.worktree": {
      const tree = resolve(gitDir, value);
      const isInProject = trees.some((one) => isWithin(tree, one)) && realPathOf(`${gitDir}/${value}`) === tree;
      return isInProject && namedIn(`${tree}/.git`) === gitDir;
    }
    case "branch.*.remote":
    case "branch.*.pushremote":
      // Git takes any other word for a URL or a path.
      return value === "." || keys.has(`remote.${value}.url`);
    case "remote.*.url":
      // A push to a path runs the hooks that are there.
      return isNew && (NETWORK_URL.test(value) || (isSubmodule && value.startsWith("/")));
    case "remote.*.fetch":
    case "remote.*.tagopt":
    case "remote.*.prune":
      return keys.has(key.replace(/\w+$/, "url"));
    case "remote.*.promisor":
    case "remote.*.partialclonefilter":
      return isNew;
    case "submodule.*.url":
      return NETWORK_URL.test(value) || value.startsWith("/");
    case "submodule.*.update":
      return /^(checkout|rebase|merge|none)$/.test(value);
    default:
      return ANY_VALUE.test(key);
  }
}
