import { describe, expect, test as plain } from "vitest";
import { withoutSecrets } from "../../src/confine/tools/variables.js";
import { confines, test } from "./stage.js";

const pairs = (text: string) =>
  text
    .trim()
    .split(/\n\s*/)
    .map((line) => line.split(/=(.*)/s, 2));

plain.for(
  pairs(`
  SAYSO_TOKEN=hush
  ANTHROPIC_API_KEY=hush
  CLAUDE_CODE_OAUTH_TOKEN=hush
  AWS_SECRET_ACCESS_KEY=/starts+like/a/path
  AWS_ACCESS_KEY_ID=hush
  PGPASSWORD=1234
  MYSQL_PWD=hush
  DB_PASS=hush
  GH_PAT=hush
  GITHUB_TOKEN_WORK=hush
  stripeSecret=hush
  SECRET_KEY_BASE=hush
  npm_config_//registry.example/:_authToken=hush
  npm_config__auth=hush
  CARGO_REGISTRIES_CORP_TOKEN=hush
  ORG_GRADLE_PROJECT_signingPassword=hush
  OP_SESSION_corp=hush
  SLACK_WEBHOOK_URL=https://chat.example/hush
  OTEL_EXPORTER_OTLP_HEADERS=x-team=hush
  DATABASE_URL=postgres://app:hush@db.example/app
  DATABASE_URL=postgres://app:hush@localhost/app
  DATABASE_URL=postgres://postgres:postgres@db.example/app
  REDIS_URL=redis://:hush@cache.example
  REMOTE=https://hush@git.example/a.git
  STORAGE=Server=db;Password=hush
  MAVEN_OPTS=-Xmx1g -Drepo.password=hush
  ANYTHING=ghp_${"a1".repeat(18)}
  ANYTHING=${"aB3".repeat(12)}
  ANYTHING=-----BEGIN OPENSSH PRIVATE KEY-----
  SSH_AUTH_SOCK=/tmp/ssh-a/agent.1
  DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1000/bus
  DOCKER_HOST=unix:///run/docker.sock
  GIT_ASKPASS=/usr/lib/askpass
  TMUX=/tmp/tmux-0/default,1,0`),
)("removes %s=%s", ([name, value]) => {
  expect(withoutSecrets({ [name]: value })).toEqual({});
});

plain.for(
  pairs(`
  TOKENIZERS_PARALLELISM=false
  MAX_THINKING_TOKENS=8000
  GIT_AUTHOR_NAME=A User
  GIT_AUTHOR_EMAIL=user@example.com
  PWD=/home/user/sk-learn-2-experiments-and-more
  OLDPWD=/home/user
  KEYBOARD_LAYOUT=us
  XDG_SESSION_TYPE=tty
  PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring
  NEXT_PUBLIC_AUTH_DOMAIN=login.example
  NEXTAUTH_URL=http://localhost:3000
  ACCESS_TOKEN_TTL=3600
  SKIP_AUTH=true
  COMMIT=${"0a".repeat(20)}
  DATABASE_URL=postgres://app@db.example/app
  DATABASE_URL=postgresql://postgres:postgres@localhost:5432/app_test
  DATABASE_URL=mysql://app:app@127.0.0.1/app
  GOPROXY=https://proxy.example,direct
  SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt`),
)("keeps %s=%s", ([name, value]) => {
  expect(withoutSecrets({ [name]: value })).toEqual({ [name]: value });
});

plain("keeps a private registry's address without its login, so that no public one takes its place", () => {
  expect(withoutSecrets({ PIP_INDEX_URL: "https://me:hush@pypi.example/simple" })).toEqual({
    PIP_INDEX_URL: "https://pypi.example/simple",
  });
});

describe("a confined command", confines(), () => {
  test("finds no secret in any process, and is told their names only if it fails", async ({ box }) => {
    const env = { NPM_TOKEN: "hush-1", SAYSO_TOKEN: "hush-2", SSH_AUTH_SOCK: "/hush-3", KEPT: "plain" };
    const fine = await box.confined("cat /proc/*/environ 2>/dev/null; true", { env });
    expect(fine.stdout).toContain("KEPT=plain");
    expect(fine.stdout + fine.stderr).not.toMatch(/hush|NPM_TOKEN/);
    const { stderr } = await box.confined("false", { env });
    expect(stderr).toContain("It did not get the secrets in NPM_TOKEN.\n");
    expect(stderr).not.toContain("hush");
  });

  test("keeps git's harmless numbered settings", async ({ box }) => {
    const first = { GIT_CONFIG_KEY_0: "http.extraHeader", GIT_CONFIG_VALUE_0: "X-Team: hush" };
    const env = { GIT_CONFIG_COUNT: "2", ...first, GIT_CONFIG_KEY_1: "user.name", GIT_CONFIG_VALUE_1: "A User" };
    const { stdout } = await box.confined("git config user.name; env | grep -c hush", { env });
    expect(stdout).toBe("A User\n0\n");
  });

  test("has npm check for no update, which would raise a card", async ({ box }) => {
    expect((await box.confined("npm config get update-notifier")).stdout).toBe("false\n");
  });

  test("can write where TMPDIR and XDG_RUNTIME_DIR lead", async ({ box }) => {
    const env = { TMPDIR: `${box.home}/tmp`, XDG_RUNTIME_DIR: "/run/user/1000" };
    const script = 'rm "$(mktemp)" && touch "$XDG_RUNTIME_DIR/file"';
    expect(await box.confined(script, { env })).toMatchObject({ status: 0, stderr: "" });
    expect(await box.confined('rm "$(mktemp)"', { profile: { scratch: [] } })).toMatchObject({ status: 0 });
  });
});
