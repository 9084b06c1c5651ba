import type { Table, Tool } from "../rating/program.js";

const UV_RUN_OPTIONS = `-q|--quiet --frozen --locked --no-sync --no-project --offline --isolated --active --dev --no-dev
  --all-extras --all-groups --all-packages --extra= --group= --package= --project=^ -p|--python=! --with=! --from=!
  --directory=! -m|--module!`;
const PIP_INSTALL = `-r|--requirement= -c|--constraint= -e|--editable -i|--index-url= --extra-index-url= -f|--find-links=
  -U|--upgrade -qv --quiet --no-deps --no-cache-dir --no-build-isolation --user --system`;
const PIP_LOOKS = `-o|--outdated -u|--uptodate -e|--editable -l|--local -f|--files -q|--quiet -v|--verbose --user --system --all
  --format= --json --not-required --exclude= --exclude-editable -i|--index-url= --disable-pip-version-check --no-color`;
const INDEXES =
  "-i|--index-url@ --extra-index-url@ --index@ --default-index@ PIP_INDEX_URL@ PIP_EXTRA_INDEX_URL@ UV_INDEX_URL@";
const INSTALLER: Tool = { kind: "tool", version: "-V", closed: true, targets: INDEXES, connects: true };

/** pip's lines, which uv has under `uv pip`. A requirement that is `.` or starts so is the project itself. */
function pipRates(pip: string): string {
  return `
    ${pip} install|uninstall|sync --user|--system|--break-system-packages => outward@global changes the packages of the whole machine
    ${pip} install -U|--upgrade => outward installs newer versions[ of {}]
    ${pip} install ., ${pip} install .|.[*|./* . => work installs the project's packages
    ${pip} install|download|wheel => outward installs {}
    ${pip} uninstall => outward removes the package {}
    ${pip} list|show|freeze|check|tree|inspect|help|index, ${pip} cache dir|info|list => look lists packages`;
}

const ENVIRONMENT_MANAGER: Tool = {
  kind: "tool",
  version: "-V",
  connects: true,
  globals: "-q|--quiet -v|--verbose",
  groups: "env, self, cache, source",
  exact: "config",
  opaque: "shell",
  launchers: { run: "-n|--name= --no-capture-output" },
};

/** Poetry and its like. Each has looks of its own, since one's look is a script or a linter to another. */
function projectManager(looks: string): Tool {
  return {
    ...ENVIRONMENT_MANAGER,
    free: "add|install|update",
    rates: `
      run => work runs a program
      self|plugin|python|config|cache|source|toolchain|tools => outward@global changes its own setup
      install|sync --system => outward@global changes the packages of the whole machine
      add|install * => outward installs {}
      update|upgrade => outward brings in newer versions of the project's packages
      publish => outward publishes the package
      ${looks} => look lists packages
      install|sync|lock|export|requirements|remove|uninstall => work installs the project's packages
      build|version|init|new|fmt|lint|check|test, env use|create => work builds or checks the project`,
    leads: "run, self",
    options: { "*": "--with= --without= --only= -E|--extras= -G|--group= -C|--directory=^ --dev --no-root" },
  };
}

export const PYTHON: Table = {
  pip: {
    ...INSTALLER,
    free: "install|uninstall|download",
    mild: "-q -v --no-deps --no-cache-dir --upgrade",
    rates: `${pipRates("")}
      config list|get|debug => outward prints its settings, which may hold credentials
      config|cache => outward@global changes its settings or its cache`,
    globals: "-q|--quiet -v|--verbose --no-cache-dir --disable-pip-version-check --no-input --isolated",
    groups: "config, cache, index",
    options: {
      "*": "--python=! --log=> --pre",
      install: `-t|--target=/ --root=/ --prefix=/ --report=> ${PIP_INSTALL}`,
      "download, wheel": "-d|--dest|-w|--wheel-dir=/ -reci=",
      config: "--editor=$",
      "list, show, freeze, check, inspect, index, cache": PIP_LOOKS,
    },
    exact: "config set",
  },
  uv: {
    ...INSTALLER,
    free: "add, pip install|uninstall",
    mild: "-q -v --dev",
    rates: `${pipRates("pip")}
      run --with|--from => outward downloads packages and runs a program
      run => work runs a program
      tool run => outward downloads and runs a program
      python find * => work runs {1} to learn its version
      tool|python list|dir|find, cache dir, help, self version => look lists what is installed
      python pin . => look shows the project's Python
      tool install => outward@global installs {} for the whole machine
      tool|python|self|cache => outward@global changes what is installed on the whole machine
      add -r|--requirements, add => outward installs {}
      sync|lock -U|--upgrade|-P|--upgrade-package => outward brings in newer versions of the project's packages
      sync|lock|export|tree, pip sync|compile => work installs or lists the project's packages
      remove => work removes the package {}
      venv|init|build|version|format => work sets up or builds the project
      publish => outward publishes the package`,
    globals: "-q|--quiet -v|--verbose --offline -n|--no-cache --directory=^ --project=^",
    groups: "pip, tool, python, cache, self",
    options: {
      "*": "--directory=^ --project=^ --dev",
      "pip compile, export": "-o|--output-file=>",
      "pip install": `--target=/ --prefix=/ -p|--python= ${PIP_INSTALL}`,
      "pip list, pip show, pip freeze, pip check, pip tree": `${PIP_LOOKS} -d|--depth= --package= --invert --strict`,
      "tool list, tool dir, python list, python dir, python find": `--only-installed --all-versions --show-paths --show-version
        --show-with --outdated --system --bin`,
    },
    launchers: { "run, tool run": UV_RUN_OPTIONS },
  },
  uvx: { kind: "launcher", options: UV_RUN_OPTIONS, rates: "outward downloads and runs a program" },
  poetry: projectManager("show|list|check|search, env info|list"),
  pipenv: projectManager("graph"),
  pdm: projectManager("show|list|info|search"),
  hatch: projectManager("env show"),
  rye: projectManager("show|list"),
  pipx: {
    kind: "tool",
    rates: `
      list|environment => look lists what is installed
      run => outward downloads and runs a program
      install => outward@global installs {} for the whole machine
      uninstall|upgrade|upgrade-all|inject|reinstall|ensurepath => outward@global changes what is installed on the whole machine`,
    leads: "run",
    globals: "-q|--quiet -v|--verbose",
    launchers: { run: "" },
  },
  "conda mamba micromamba": {
    ...ENVIRONMENT_MANAGER,
    rates: `
      list|info|search, env list|export => look lists packages
      run => work runs a program
      env remove, remove --all => destroy deletes an environment
      install|create|update|remove|uninstall|clean|config|env => outward@global changes an environment outside the project`,
    closed: true,
    options: {
      "list, info, search, env list, env export": `-n|--name= -p|--prefix= -c|--channel= -e|--envs|--export --json --base --explicit
        --from-history --no-builds --no-pip --info`,
    },
    leads: "run, env",
  },
  coverage: {
    kind: "tool",
    rates: "work measures what the tests cover",
    launchers: { run: "-m -a|--append -p --branch --source= --omit= --include=" },
  },
  pytest: {
    kind: "plain",
    rates: `
      --pastebin => outward uploads test results
      work runs tests`,
    options: `--basetemp=! --junitxml|--junit-xml=> --log-file=> --debug! --pdb --pdbcls=! -o|--override-ini=! -kmprWcn=
      -qvxs`,
  },
  "py.test nosetests": { kind: "plain", rates: "work runs tests" },
  unittest: "work runs tests",
  "tox nox invoke": "task runs the project's checks or tasks",
  "pylint flake8": {
    kind: "plain",
    rates: "work checks code",
    options: "-o|--output-file|--output=> --init-hook=! --evaluation=! -defj=",
  },
  "mypy pyright": {
    kind: "plain",
    rates: `
      --install-types => outward installs packages
      work checks types`,
  },
  "ruff black isort autopep8 yapf bandit pyflakes pycodestyle basedpyright ty codespell yamllint":
    "work checks or formats code",
  "pre-commit pre_commit prek": `
    autoupdate|try-repo => outward brings in new versions of hooks
    run|validate-config => work runs the project's checks`,
  "sphinx-build virtualenv": "work builds the project",
  "setup.py": `
    ... install|develop => outward installs the project outside its directory
    task runs the project's setup script`,
  mkdocs: `
    gh-deploy => outward publishes the docs
    build|serve => work builds the docs`,
  twine: `
    check => look checks a package
    outward publishes the package`,
  "manage.py django-admin django": `
    flush|reset_db, migrate ... zero => destroy deletes the data in the database
    dbshell|createsuperuser|changepassword => outward changes the database by hand
    test|check|makemigrations|showmigrations|sqlmigrate => work checks the project
    task`,
  "flask uvicorn gunicorn": `
    db downgrade => destroy undoes migrations, with their data
    task runs the project's server or commands`,
  "http.server": "outward serves files to the network",
  "webbrowser smtplib ftplib ensurepip": "outward acts outside the project",
};
