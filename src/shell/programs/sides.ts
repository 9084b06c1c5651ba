// Which side of confinement the table's programs belong on. A program that is in none of these lists, and does more than
// look, is taken to run the project's code.

/** Programs by their names, which are split at spaces. Calls are written as in `rates`, and `true` is all of them. */
type Calls = Record<string, true | string>;

const PUBLISHES = "publish|unpublish|deprecate|owner|dist-tag|access|team|org|star|login|logout|adduser|token|whoami";

/**
 * What needs the user's credentials or a daemon, or changes things beyond the project. So does every call whose line
 * has the target `global`.
 */
export const OUTSIDE: Calls = {
  git: `push|pull|fetch|clone|ls-remote|send-pack|fetch-pack|send-email|imap-send|maintenance|verify-commit|verify-tag,
    credential|credential-store|credential-cache|credential-osxkeychain, config --global|--system, help -w|--web,
    remote add|set-url|rename|remove|rm|prune|update|set-head|show, worktree add|remove|move|prune|repair,
    submodule add|update|set-url, lfs|subtree push|pull|fetch|install|add, archive --remote, commit --gpg-sign|-S,
    tag -s|-u|-v|--sign|--local-user|--verify`,
  "gh glab": true,
  "docker podman nerdctl docker-compose podman-compose kubectl oc kind minikube k3d colima": true,
  helm: "list|ls|status|history|get|search|install|upgrade|rollback|test|uninstall|delete|del|un|repo|plugin|registry|pull|push",
  "aws awscli gcloud az gsutil netlify fly flyctl heroku firebase railway vercel": true,
  "terraform tofu": `init|get|plan|apply|destroy|import|taint|untaint|refresh|test|state|output|show|console|workspace|
    force-unlock|login|logout`,
  wrangler: "login|logout|whoami|deploy|publish|delete|rollback|secret|tail|deployments|versions|pages, --remote",
  supabase: "start|stop|status|login|link|db|functions|secrets|projects|gen",
  "psql mysql mariadb mongo mongosh redis-cli valkey-cli pg_dump pg_dumpall mysqldump mongodump": true,
  "createdb createuser dropdb dropuser pg_restore mongorestore pg_isready": true,
  "ssh scp sftp mosh telnet ftp ping traceroute whois dig nslookup host": true,
  "sudo doas su runuser pkexec chroot nsenter systemd-run at batch sshpass tmux screen workmux sayso": true,
  "security op pass vault secret-tool ssh-add ssh-keygen gpg": true,
  "systemctl journalctl launchctl crontab sysctl defaults diskutil hdiutil mount ifconfig osascript": true,
  "reboot shutdown halt poweroff mkfs fdisk parted wipefs open xdg-open pbcopy pbpaste trash": true,
  "apt apt-get apt-cache dnf yum apk zypper port brew": true,
  "npm pnpm yarn bun": `${PUBLISHES}, npm ${PUBLISHES}`,
  "cargo gem deno uv poetry pdm hatch rye": "publish|push|yank|owner|login|logout",
  twine: "upload|register",
  "conda mamba micromamba": "env remove, remove",
  mise: "install|i",
  "lefthook pre-commit pre_commit prek": "install|uninstall",
  bd: "sync, dolt push|pull",
};

/** The calls that need all that, and that also run code of the project's as their main job. */
export const OUTSIDE_WITH_CODE: Calls = {
  "pulumi cdk sam serverless sls terragrunt":
    "up|down|dn|deploy|destroy|remove|apply|plan|preview|diff|refresh|bootstrap|sync|run-all|login|stack|logs|invoke|info",
  "ansible ansible-playbook semantic-release release-it np": true,
  "make gmake ninja bazel bazelisk meson cmake": "... install|uninstall, --install",
  "changeset goreleaser": "publish|release",
  mkdocs: "gh-deploy",
};

/** A rehearsal of one of those needs no credentials. */
export const REHEARSALS: Calls = {
  "npm pnpm yarn bun cargo": "publish --dry-run",
  goreleaser: "--snapshot",
};

/** Programs that find or end processes and ports. They see only those on their own side. */
export const PROCESSES = "ps pgrep pkill kill killall lsof fuser ss netstat pidof pstree top htop pwdx pmap";

/** Programs that talk to the addresses in their words, which they can do from either side. */
export const CLIENTS = "curl wget nc ncat netcat http https xh";

/** Beside the tools for text and files, those that do work without running any of the project's code. */
export const SELF_CONTAINED = "bd gofmt goimports gofumpt shfmt printenv env xargs";

/** The project's settings can make a look by one of these run code, or send a secret variable to another registry. */
export const BUILD_TOOLS = "npm bun deno pip uv poetry pipenv pdm hatch rye composer";

/** The same holds for these even when they only show their version or help, as with `yarnPath` or `rust-toolchain.toml`. */
export const STEERED_TOOLS = `pnpm yarn cargo rustc rustfmt rustup go mvn gradle sbt lein mill bazel bazelisk dotnet pytest
  bundle bundler rails rake rspec rubocop mise asdf`;

/** Programs that only pass on to the one that they launch. */
export const GO_BETWEENS = "rtk";

/** The calls that install packages into the project. */
export const INSTALLS: Calls = {
  "npm bun": "install|i|in|add|isntall|ci|clean-install|update|up|upgrade|rebuild, audit fix, run prepare|postinstall",
  "pnpm yarn": "., install|i|add|ci|update|up|upgrade|rebuild|prepare|postinstall, run prepare|postinstall",
  "pip deno composer cargo go": "install|add|get|require|update|upgrade",
  uv: "add|sync|lock, pip install|sync",
  "poetry pipenv pdm hatch rye bundle bundler": "., add|install|sync|update|upgrade",
  husky: true,
};
