import { afterAll, describe } from "vitest";
import { Project } from "./project.js";
import { verdictTests } from "./verdict-tests.js";

const project = new Project();
afterAll(() => project.remove());

const each = verdictTests(project);
const LOOKING = { allowlist: [{ impact: "look" as const }] };
const TRUSTED = { allowlist: [{ impact: "work" as const, within: "$PROJECT" }] };

describe("a trusted project does not cover printing a secret variable", () => {
  each(
    "ask",
    TRUSTED,
    `
    bash -c 'echo $1' x "$API_TOKEN"
    find . -printf "x$API_TOKEN" -exec true {} +
    ls | xargs -I{} echo "x$API_TOKEN"
    set -x; [ -n "$API_TOKEN" ]
    set -o xtrace; x=$API_TOKEN
    bash -exc ': $API_TOKEN'
    [ "$API_TOKEN" -eq 1 ]
    test "x$API_TOKEN" y
    : \${UNSET:?$API_TOKEN}
    : < "./$API_TOKEN"
    : "$API_TOKEN"; echo $_
    [[ $API_TOKEN =~ .* ]] && echo $BASH_REMATCH
    X=$API_TOKEN printenv X
    USER=$API_TOKEN; printenv USER
    cat /proc/$$/environ
    cat /proc/*/environ
    grep -a TOKEN /proc/self/env*
    cat /proc/self/task/1/environ
    grep -ra TOKEN /proc/self
    node -e 'console.log(process.env.API_TOKEN)'
    node -e 'console.log(process.env)'
    python3 -c 'import os; print(os.environ.get("API_TOKEN"))'
  `,
  );
  each(
    "allow",
    TRUSTED,
    `
    : "\${API_TOKEN:?is missing}"
    [ -n "$API_TOKEN" ] && [ "$API_TOKEN" != x ]
    timeout 5 test -z "$API_TOKEN"
    set -x; echo "\${API_TOKEN:+set}"
    GH_TOKEN=$API_TOKEN npm test
    env GH_TOKEN="$API_TOKEN" npm test
    cat /proc/$$/status /proc/*/cmdline
    ls /proc/*
    node -e 'console.log(process.env.HOME)'
  `,
  );
});

describe("the guard knows the variables that lead to a hub, or set an agent's run", () => {
  each(
    "ask",
    { security: "full" },
    `
    echo $SAYSO_TOKEN
    printenv SAYSO_TOKEN
    SAYSO_URL=http://localhost:9 ./build.sh
    SAYSO_URL=https://example.com; sayso check ls
    export SAYSO_CA=ca.pem
    unset SAYSO_URL
    SAYSO_KIND=cron ./build.sh
    env -u SAYSO_JOB ./build.sh
    GEMINI_CLI_SAYSO_PARK_FILE=/tmp/x ./build.sh
    env -u SAYSO_URL ./build.sh
    A=SAYSO_; export \${A}URL=x
    A=SAYSO_; env \${A}STATE_DIR=x ./build.sh
    python3 -c 'import os; os.environ["SAYSO_URL"] = "x"; os.system("./build.sh")'
  `,
  );
  each("allow", LOOKING, "echo $SAYSO_URL\ngrep -rn SAYSO_CA site");
});

describe("sayso's own commands", () => {
  const forPeople = [
    "join x",
    "machines add x",
    "people restore x",
    "migrate --to x",
    "backup x",
    "rules edit",
    "init",
    "install codex",
  ];
  const lines = (form: (words: string) => string) => forPeople.map(form).join("\n");
  each(
    "deny",
    { security: "full" },
    lines((words) => `sayso ${words}`),
  );
  each(
    "ask",
    { security: "full" },
    lines((words) => `python3 -c 'import os; os.system("sayso ${words}")'`),
  );
  each("ask", TRUSTED, "sayso rules export\nsayso audit\nsayso doctor");
  each("allow", LOOKING, "sayso rules\nsayso rules list --json\nsayso pending");
  each("allow", TRUSTED, `python3 -c 'print("sayso-notes/install")'`);
});
