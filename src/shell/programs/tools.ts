import { phrase } from "../../model/phrase.js";
import { readOptions } from "./options.js";
import type { Invoked, Reading, Table } from "./program.js";

const MAKE_OPTIONS = `-j|--jobs=? -k|--keep-going -s|--silent|--quiet -n|--dry-run|--just-print -B|--always-make -i -w -r
  --no-print-directory -C|--directory= -f|--file|--makefile=! -E|--eval=!`;

/** Each target is a job of its own, and a variable can replace any command of the makefile. */
function readMake({ name, args }: Invoked): Reading {
  const counted = args.filter((arg, index) => !(/^\d+$/.test(arg.text) && args[index - 1]?.text === "-j"));
  const { operands, reading } = readOptions(name, counted, MAKE_OPTIONS);
  const odd = operands.find((arg) => arg.unknown || arg.text.includes("="));
  if (odd) reading.opaque ??= phrase`${odd.text} can change what ${name} runs`;
  const targets = new Set(operands);
  const first = args.findIndex((arg) => targets.has(arg));
  if (first < 0) return { ...reading, width: "exact" };
  const words = [...operands, ...args.slice(first).filter((arg) => !targets.has(arg))];
  return { ...reading, words, width: operands.length, jobs: operands.length };
}

const NPM_HAZARDS = `--script-shell=$ --shell=$ --node-options=! --userconfig=! --globalconfig=! --global --call=$ --editor=$
  --git=$ --browser=$ --viewer=$`;
const NPX_OPTIONS =
  "-y|--yes --no --no-install -q|--quiet --silent --offline --prefer-offline -p|--package=! -c|--call=$";
const UV_RUN_OPTIONS = `-q|--quiet --frozen --locked --no-sync --no-project --offline --isolated --active --dev --no-dev
  --all-extras --all-groups --extra= --group= --package= -p|--python=! --with=! --from=! --directory=! -m|--module!`;
const CONTAINER_GROUPS = "container, image, volume, network, system, builder, buildx, context, compose, stack, service";

export const TOOLS: Table = {
  git: {
    kind: "tool",
    subcommands: `add am annotate apply archive bisect blame branch bundle cat-file check-ignore checkout cherry cherry-pick
      clean clone commit config describe diff diff-tree fetch for-each-ref format-patch fsck gc grep help init log ls-files
      ls-remote ls-tree merge merge-base mv notes prune pull push range-diff rebase reflog remote reset restore rev-list
      rev-parse revert rm shortlog show show-ref stash status submodule switch tag update-ref worktree`,
    globals: `-C= -P|--no-pager --no-optional-locks --literal-pathspecs --no-replace-objects -c=% --config-env=!
      --git-dir=! --work-tree=!`,
    groups:
      "stash, remote, worktree, submodule, bisect, notes, reflog, lfs, sparse-checkout, bundle, maintenance, hook",
    hazards: {
      [`log, show, diff, whatchanged, shortlog, blame, annotate, rev-list, reflog, stash, range-diff, diff-tree, diff-index,
        diff-files, format-patch`]: "--output=> --oneline --stat --cached --staged --name-only --name-status -p",
      "format-patch, bugreport, diagnose": "-o|--output-directory=/",
      archive: "-o|--output=> --exec=$",
      "fetch, pull, ls-remote, fetch-pack": "--upload-pack=$ --exec=$",
      "push, send-pack": "--receive-pack=$ --exec=$",
      clone: "-u|--upload-pack=$ -c|--config=% --template=! --separate-git-dir=/ -b=",
      init: "--template=! --separate-git-dir=/",
      rebase: "-x|--exec=$",
      grep: "-O|--open-files-in-pager! -e= -n -i -l",
      apply: "--unsafe-paths! --build-fake-ancestor=>",
      "checkout-index": "--prefix=/",
      "fast-export, fast-import": "--export-marks=>",
      "read-tree": "--index-output=>",
      config: "-f|--file=> -e|--edit!",
    },
    settings: "config",
    exact: "config, clone, init, worktree add, worktree move, bundle create, merge-file",
    opaque: `submodule foreach, bisect run, filter-branch, filter-repo, difftool, mergetool, for-each-repo, hook run,
      send-email, instaweb, daemon, web--browse, merge-index, remote-ext`,
  },
  "gh glab": {
    kind: "tool",
    subcommands: `api auth browse cache config gist issue label mr pr project release repo run search secret status workflow`,
    globals: "-R|--repo=",
    groups: `pr, mr, ci, issue, repo, run, workflow, release, gist, label, search, secret, variable, auth, config, cache, alias,
      project, extension, ext, codespace, cs, org, ruleset, ssh-key, gpg-key, attestation, repo deploy-key`,
    hazards: {
      "run download, release download": "-D|--dir=/ -O|--output=>",
      "repo clone, repo fork, gist clone": "-u|--upload-pack=$ -c|--config=% --template=! --clone",
    },
    exact: "api, config set",
    remote: "codespace ssh, cs ssh",
    opaque: "alias set, alias import, extension exec, ext exec",
  },
  npm: {
    kind: "tool",
    subcommands: `audit cache ci config exec help init install link ls outdated pack publish run search test uninstall unpublish update version view`,
    globals: "-s|--silent -q|--quiet -g|--global -w|--workspace= --workspaces --if-present --prefix= --loglevel=",
    groups:
      "run, run-script, rum, urn, config, c, cache, pkg, audit, token, owner, access, dist-tag, team, org, init, create",
    hazards: { "*": NPM_HAZARDS, "exec, x": "-c=$ --package=!" },
    exact: "config set, c set, set, pkg set",
    opaque: "explore, edit, exe, explo, explor",
    launchers: { "exec, x": NPX_OPTIONS },
  },
  "pnpm yarn": {
    kind: "tool",
    subcommands: `add audit config dlx exec help info install link list outdated pack publish remove run test update why`,
    globals: "-s|--silent -r|--recursive -w|--workspace-root -F|--filter= -C|--dir|--cwd= --if-present --parallel",
    groups: "run, run-script, config, cache, store, env, npm, global, create, workspace, workspace *, workspace * run",
    hazards: { "*": `${NPM_HAZARDS} --shell-mode! --config.script-shell=$ --use-yarnrc=!` },
    exact: "config set",
    opaque: "workspaces, recursive, multi, m",
    launchers: { "exec, dlx, workspace * exec, workspace * dlx": "-s|--silent -q|--quiet -p|--package=!" },
    runsBins: true,
  },
  "npx pnpx bunx": { kind: "launcher", options: NPX_OPTIONS },
  uvx: { kind: "launcher", options: UV_RUN_OPTIONS },
  bun: {
    kind: "tool",
    globals: "--silent --bun -e|--eval|-p|--print=!",
    groups: "run, pm, create",
    hazards: { "*": "-r|--preload=! -e|--eval=! --print=!" },
    opaque: "exec, repl, run -",
    launchers: { x: NPX_OPTIONS },
    runsBins: true,
  },
  deno: {
    kind: "tool",
    groups: "task, run, serve",
    opaque: "eval, repl, run -",
    prompts: true,
    hazards: { task: "--eval!" },
  },
  pip: {
    kind: "tool",
    subcommands: `cache check config download freeze help install list show uninstall wheel`,
    globals: "-q|--quiet -v|--verbose --no-cache-dir --disable-pip-version-check --no-input --isolated",
    groups: "config, cache, index",
    hazards: {
      "*": "--python=! --log=> --pre",
      install: "-t|--target=/ --root=/ --prefix=/ --report=> -reci=",
      "download, wheel": "-d|--dest|-w|--wheel-dir=/ -reci=",
      config: "--editor=$",
    },
    exact: "config set",
  },
  uv: {
    kind: "tool",
    subcommands: `add build cache export init lock pip publish python remove run sync tool tree venv`,
    globals: "-q|--quiet -v|--verbose --offline -n|--no-cache --directory= --project=",
    groups: "pip, tool, python, cache, self",
    hazards: { "pip compile, export": "-o|--output-file=>", "pip install": "--target=/ --prefix=/" },
    launchers: { "run, tool run": UV_RUN_OPTIONS },
  },
  "poetry pipenv pdm hatch rye pipx conda mamba micromamba": {
    kind: "tool",
    globals: "-q|--quiet -v|--verbose",
    groups: "env, self, cache, source",
    exact: "config",
    opaque: "shell",
    launchers: { run: "-n|--name= --no-capture-output" },
  },
  "bundle bundler": { kind: "tool", exact: "config", launchers: { exec: "" } },
  coverage: { kind: "tool", launchers: { run: "-m -a|--append -p --branch --source= --omit= --include=" } },
  cargo: {
    kind: "tool",
    subcommands: `add bench build check clean clippy doc fmt help install publish remove run search test tree update yank`,
    globals: "-q|--quiet -v|--verbose --offline --locked --frozen --color=",
    groups: "nextest, insta",
    hazards: { "*": "--config=! -Z=! --target-dir=/ --target --root=/ --out-dir=/ -pF=" },
    opaque: "watch, rustc, rustdoc",
  },
  go: {
    kind: "tool",
    subcommands: `build clean doc env fmt generate get help install list mod run test tool vet work`,
    globals: "-C=",
    groups: "mod, work, tool, run",
    hazards: {
      "*": `--exec=$ --toolexec=$ --vettool=$ --overlay=! --ldflags=! --gcflags=! --gccgoflags=! -o=> --coverprofile=>
        --cpuprofile=> --memprofile=> --trace=> --outputdir=/`,
      env: "-w! -u!",
    },
    oneDash: true,
  },
  "make gmake": { kind: "custom", read: readMake, narrow: true },
  "docker podman nerdctl": {
    kind: "tool",
    subcommands: `build exec images info inspect kill login logs network ps pull push rm rmi run start stop system tag volume`,
    globals: "-c|--context= -H|--host= -l|--log-level= -f|--file= -p|--project-name= --profile= --env-file=",
    groups: CONTAINER_GROUPS,
    hazards: {
      "save, export, image save, container export": "-o|--output=>",
      "build, buildx build, image build, builder build": "-o|--output=/ --iidfile=> -tf=",
    },
    exact: "cp, container cp, compose cp",
    remote: "run, exec, create, container run, container exec, container create, compose run, compose exec",
  },
  "docker-compose": {
    kind: "tool",
    globals: "-f|--file= -p|--project-name= --profile= --env-file=",
    remote: "run, exec",
  },
  "kubectl oc": {
    kind: "tool",
    subcommands: `apply auth config create delete describe diff drain edit exec explain get label logs patch rollout run scale top`,
    globals: "-n|--namespace= --context= --cluster= --user= --request-timeout= -A|--all-namespaces -v= --kubeconfig=!",
    groups: "config, rollout, auth, set, certificate, plugin",
    hazards: {
      "*": "--kubeconfig=! --output-directory=/ --output --profile-output=> --profile --log-file=> --cache-dir=/",
    },
    exact: "cp, config set, config set-credentials",
    remote: "exec, run, debug",
  },
  helm: {
    kind: "tool",
    subcommands: `get history install lint list repo rollback search show status template uninstall upgrade`,
    globals: "-n|--namespace= --kube-context=",
    groups: "repo, get, dependency, plugin, show, search, registry",
    hazards: { "*": "--post-renderer=$ --kubeconfig=! --output-dir=/ --output" },
  },
  "terraform tofu": {
    kind: "tool",
    subcommands: `apply destroy fmt import init output plan show state validate workspace`,
    // Read as a bundle, `-chdir=x` is -c with a value.
    globals: "-c=",
    groups: "state, workspace, providers",
    hazards: { "*": "--out=> --state-out=> --backup=> --generate-config-out=>" },
    opaque: "console",
    oneDash: true,
  },
  aws: {
    kind: "tool",
    globals: "--profile= --region= --output= --query= --no-cli-pager --no-paginate --debug",
    groups: "*",
    exact: "s3 cp, s3 mv, s3 sync, s3api get-object, configure set",
    remote: "ssm send-command, ssm start-session, ecs execute-command",
  },
  systemctl: {
    kind: "tool",
    subcommands: `cat disable enable is-active mask reload restart show start status stop`,
    globals: "--user --system --no-pager -q|--quiet -l|--full -a|--all --now --failed -t|--type= --state=",
    opaque: "edit, set-environment",
  },
  "apt apt-get apt-cache": {
    kind: "tool",
    subcommands: `autoremove install list policy purge remove search show update upgrade`,
    globals: "-y|--yes|--assume-yes -q|--quiet -s|--simulate --no-install-recommends -o|--option=% -c|--config-file=!",
    hazards: { "*": "-o|--option=% -c|--config-file=! -t=" },
  },
  brew: {
    kind: "tool",
    subcommands: "info install list search services uninstall update upgrade",
    groups: "services, bundle",
    opaque: "ruby, irb, sh, edit, bundle exec",
  },
  sayso: { kind: "tool", globals: "--state-dir= --config=", groups: "rules", remote: "run" },
  pytest: {
    kind: "plain",
    hazards:
      "--basetemp=/ --junitxml|--junit-xml=> --log-file=> --debug! --pdb --pdbcls=! -o|--override-ini=! -kmprWcn=",
  },
  "jest vitest mocha": {
    kind: "plain",
    hazards: "--outputFile=> --require|-r=! --import=! --globalSetup=! --setupFiles=! --run --reporter -t=",
  },
  tsc: { kind: "plain", hazards: "--outFile=> --outDir=/ --declarationDir=/", oneDash: true },
  "eslint pylint flake8": { kind: "plain", hazards: "-o|--output-file|--output=> --init-hook=! --evaluation=! -defj=" },
  "py.test nosetests ava tap rspec phpunit ctest bats mypy pyright shellcheck": { kind: "plain" },
};
