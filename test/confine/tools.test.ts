import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect } from "vitest";
import { ROOT } from "../support/needs.js";
import { waitFor } from "../support/wait.js";
import { type ConfiningBox, confines, test, USERS } from "./stage.js";

/** Writes files in the home directory. One that starts like a script can be run, and `-> TARGET` is a link. */
function furnish(box: ConfiningBox, files: Record<string, string>) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(box.home, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content.startsWith("-> ")) symlinkSync(content.slice(3).replace("~", box.home), path);
    else box.put(path, content, content.startsWith("#!") ? 0o755 : 0o644);
  }
}

const script = (text: string) => `#!/bin/sh\n${text}\n`;
const onPath = (box: ConfiningBox, ...entries: string[]) => ({
  env: { PATH: [...entries.map((entry) => entry.replace("~", box.home)), box.env.PATH].join(":") },
});
/** Prints every file of the user's that holds the word. */
const LEAKS = "grep -rls hush ~ /run/sayso-git; true";

describe.for(USERS)("toolchains, for $user", ({ test, needed }) => {
  test("under home run, and cannot be changed", confines(...needed), async ({ box }) => {
    const node = ".nvm/versions/node/v20.0.0";
    furnish(box, {
      ".nvm/nvm.sh": "nvm() { PATH=~/.nvm/versions/node/$(cat ~/.nvm/alias/default)/bin:$PATH; }",
      ".nvm/alias/default": "v20.0.0",
      [`${node}/bin/tsc`]: "-> ../lib/node_modules/typescript/tsc",
      [`${node}/lib/node_modules/typescript/tsc`]: script("echo nvm"),
      [`${node}/etc/npmrc`]: "//registry.example/:_authToken=hush",
      ".pyenv/shims/black": script("exec ~/.pyenv/versions/$(cat ~/.pyenv/version)/bin/black"),
      ".pyenv/version": "3.12.0",
      ".pyenv/versions/3.12.0/bin/black": script("echo pyenv"),
      ".cargo/bin/rustup": script('exec ~/.rustup/toolchains/stable/bin/"${0##*/}"'),
      ".cargo/bin/rustfmt": "-> rustup",
      ".cargo/credentials.toml": 'token = "hush"',
      ".rustup/toolchains/stable/bin/rustfmt": script("echo rustup"),
      ".local/bin/linked": "-> ~/apps/linked/bin/linked",
      ".local/bin/.env": "TOKEN=hush",
      ".local/share/app/notes": "hush",
      "apps/linked/bin/linked": script("cat ~/apps/linked/share/word"),
      "apps/linked/share/word": "linked\n",
      "apps/linked/data/notes": "hush",
      "sdk/odd-1/bin/odd": script("cat ~/sdk/odd/lib/word"),
      "sdk/odd-1/lib/word": "odd\n",
      "sdk/odd": "-> odd-1",
      "jdk/bin/jdk": script("echo variable"),
    });
    const { env } = onPath(box, "~/.pyenv/shims", "~/.cargo/bin", "~/.local/bin", "~/sdk/odd/bin");
    const { stdout } = await box.confined(
      `source ~/.nvm/nvm.sh && nvm use; tsc; black; rustfmt; linked; odd; $JAVA_HOME/bin/jdk
      for place in .nvm .pyenv/shims .cargo/bin .local/bin sdk/odd/lib; do touch ~/$place/new && echo wrote; done; ${LEAKS}`,
      { env: { ...env, JAVA_HOME: join(box.home, "jdk") } },
    );
    expect(stdout).toBe("nvm\npyenv\nrustup\nlinked\nodd\nvariable\n");
  });

  test(
    "have caches that show the user's packages, and keep their own changes",
    confines(...needed),
    async ({ box }) => {
      furnish(box, {
        ".cache/pip/wheels/a": "the user's\n",
        ".cache/thumbnails/a": "hush",
        ".cache/pre-commit/patch1-2": "hush",
        ".cache/ms-playwright/mcp-chrome-profile/Cookies": "hush",
        ".npm/_logs/debug.log": "hush",
        ".npmrc": "cache=~/moved",
        "moved/_cacache/a": "moved\n",
        "moved/_logs/debug.log": "hush",
      });
      const first = `cat ~/.cache/pip/wheels/a ~/moved/_cacache/a; echo own | tee ~/.cache/{pip/wheels/a,other} ~/moved/_logs/a`;
      expect((await box.confined(`${first}; ${LEAKS}`)).stdout).toBe("the user's\nmoved\nown\n");
      const again = "cat ~/.cache/{pip/wheels/a,other}";
      expect((await box.confined(again, { ticket: { session: "next" } })).stdout).toBe("own\nown\n");
      expect(await box.outside(`${again}; true`)).toBe("the user's\n");
      const cwd = dirname(box.put(join(box.root, "other/file")));
      expect((await box.confined(again, { cwd, profile: { projects: [cwd] } })).stdout).toBe("the user's\n");
    },
  );

  test("lose a cache that has not been used for a month", confines(...needed), async ({ box }) => {
    const caches = join(box.stateDir, "confine/caches");
    for (const name of ["old/go/module/file", "used/go/file"]) box.put(join(caches, name));
    await box.outside(`cd ${caches}; chmod -R a-w old/go/module; touch -d '31 days ago' old/go`);
    await box.confined("true");
    await waitFor(() => !existsSync(join(box.stateDir, "confine/trash")));
    expect(readdirSync(caches).filter((name) => !name.startsWith("project"))).toEqual(["used"]);
  });
});

describe("what is no toolchain", confines(), () => {
  test("stays closed when PATH leads to it", async ({ box }) => {
    furnish(box, {
      "diary.txt": "hush",
      ".ssh/id_rsa": "hush",
      ".config/app/state": "hush",
      "lib/notes": "hush",
      "bin/mine": script("echo mine"),
      "bin/key": "-> ~/.ssh/id_rsa",
      "bin/diary": "-> ~/diary.txt",
      "code/other/.git/config": "hush",
      "code/other/lib/source.js": "hush",
      "code/other/source.js": "hush",
      "code/other/bin/theirs": script("echo theirs"),
      "code/other/top": script("echo top"),
    });
    const options = onPath(box, "~", "~/bin", "~/.ssh", "~/.config", "~/code", "~/code/other", "~/code/other/bin", "/");
    expect((await box.confined(`mine; theirs; top; ${LEAKS}`, options)).stdout).toBe("mine\ntheirs\ntop\n");
  });

  test("stays closed when confined code links to it", async ({ box }) => {
    furnish(box, { "private/bin/python": script("echo hush"), "private/lib/notes": "hush", "private/list": "hush" });
    furnish(box, { ".gitconfig": `-> ${box.project}/gitconfig`, ".tool-versions": `-> ${box.project}/versions` });
    furnish(box, { ".npmrc": `-> ${box.project}/npmrc`, ".yarnrc": `-> ${box.project}/pipe` });
    const options = onPath(box, `${box.project}/node_modules/.bin`, `${box.project}/tools`, `${box.root}/late/bin`);
    const plant = `mkdir node_modules tools && ln -s ~/private/bin node_modules/.bin && ln -s ~/private/bin/python tools/
      ln -s ~/private .venv; ln -s ~/private ${box.root}/late; ln -s ~/private/list versions; mkfifo pipe
      echo cache=~/private >npmrc; printf '[core]\\nexcludesFile=~/private/list\\nhooksPath=~/private/bin' >gitconfig`;
    expect(await box.confined(plant, options)).toMatchObject({ status: 0, stderr: "" });
    expect(await box.confined(LEAKS, options)).toMatchObject({ status: 0, stdout: "" });
  });

  test("is not reached through a link in the place of a cache's mount point", async ({ box }) => {
    furnish(box, { "private/notes": "hush", ".gradle/gradle.properties": "org.gradle.daemon=false" });
    box.put("gradlew");
    const links = `ln -s /oldroot$HOME/private ~/.gradle/caches && ln -s ~/private ~/.cache/pip`;
    expect((await box.confined(links)).status).toBe(0);
    furnish(box, { ".gradle/caches/modules-2/a": "module\n", ".cache/pip/a": "wheel\n" });
    const moves = "for path in .gradle/caches .cache/pip; do mv ~/$path ~/$path.old && echo moved; done";
    const { stdout } = await box.confined(`cat ~/.gradle/caches/modules-2/a ~/.cache/pip/a; ${moves}; ${LEAKS}`);
    expect(stdout).toBe("module\nwheel\n");
    expect(readdirSync(join(box.home, "private"))).toEqual(["notes"]);
  });
});

describe("a confined command", confines(), () => {
  test("runs the Python that its project's venv links to", async ({ box }) => {
    furnish(box, { "built/bin/python3.12": script("cat ~/built/lib/python3.12/os.py"), "built/notes": "hush" });
    furnish(box, {
      "built/lib/python3.12/os.py": "library\n",
      "../project/.venv/bin/python": "-> ~/built/bin/python3.12",
    });
    expect((await box.confined(`.venv/bin/python; ${LEAKS}`)).stdout).toBe("library\n");
  });

  test("uses a venv that is kept outside its project", async ({ box }) => {
    furnish(box, { "envs/a/pyvenv.cfg": "", "envs/a/bin/pytest": script("echo linked"), "envs/notes": "hush" });
    furnish(box, { "../project/.venv": "-> ~/envs/a", ".virtualenvs/b/bin/pytest": script("echo named") });
    expect((await box.confined(`.venv/bin/pytest; ~/.virtualenvs/b/bin/pytest; ${LEAKS}`)).stdout).toBe(
      "linked\nnamed\n",
    );
  });

  test("trusts the user's authorities, without a key that is kept with them", async ({ box }) => {
    const certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    furnish(box, { "ca.pem": certificate, "both.pem": `-----BEGIN PRIVATE KEY-----\nhush\n${certificate}` });
    const env = { NODE_EXTRA_CA_CERTS: join(box.home, "ca.pem"), PIP_CERT: join(box.home, "both.pem") };
    expect((await box.confined("cat $NODE_EXTRA_CA_CERTS $PIP_CERT", { env })).stdout).toBe(certificate.repeat(2));
  });

  test("gets tools' settings without their credentials, however they were saved", async ({ box }) => {
    const files = {
      ".npmrc": "; was hush\n@corp:registry=https://kept.example/\n//kept.example/:_authToken=hush\nunknown=hush",
      ".yarnrc": '"@corp:registry" "https://me:hush@kept.example/"\n_auth hush',
      ".yarnrc.yml":
        "npmScopes:\n  corp:\n    npmRegistryServer: https://kept.example/\n    npmAuthToken: >\n      hush",
      ".config/pip/pip.conf": "[global]\nextra-index-url =\n  https://me:hush@kept.example/\nproxy =\n  hush",
      ".config/uv/uv.toml": '[[index]]\nurl = "https://hush@kept.example/?key=hush"\npassword = "hush"',
      ".cargo/config.toml":
        '[registries]\ncorp = { index = "sparse+https://kept.example/", token = "hush" }\n[env]\nA = "hush"',
      ".config/go/env": "GOPROXY=https://me:hush@kept.example/,direct\nGOAUTH=hush",
      ".m2/settings.xml": `<?xml version="1.0"?>\n<settings xmlns="a"><!-- hush --><servers><server><password>hush</password></server></servers>
        <mirrors><mirror><url>https://kept.example/</url></mirror></mirrors><profiles><profile><properties><a>hush</a></properties></profile></profiles></settings>`,
      ".gradle/gradle.properties": "org.gradle.java.home=/kept.example/\nsigning=a\\\n  hush",
      ".tool-versions": "nodejs kept.example/ # hush",
    };
    for (const [name, text] of Object.entries(files)) {
      furnish(box, {
        [`dotfiles/${name}`]: `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`,
        [name]: `-> ~/dotfiles/${name}`,
      });
    }
    furnish(box, { "dotfiles/.git/HEAD": "" });
    const { stdout } = await box.confined(`cd; grep -l kept.example/ ${Object.keys(files).join(" ")}; ${LEAKS}`);
    expect(stdout.trimEnd().split("\n")).toEqual(Object.keys(files));
    box.put(join(box.home, "dotfiles/.npmrc"), "fund=false\n");
    expect((await box.confined("cat ~/.npmrc")).stdout).toBe("fund=false\n");
  });

  test("plants nothing in the caches that tools keep in scratch", async ({ box }) => {
    const scratch = dirname(box.put(join(box.root, "scratch/file")));
    const options = { env: { TMPDIR: scratch }, profile: { scratch: [scratch] } };
    const plant = "cd $TMPDIR; echo planted >node-compile-cache/entry; mv node-compile-cache old; cat node-*/entry";
    expect((await box.confined(plant, options)).stdout).toBe("planted\n");
    expect(readdirSync(join(scratch, "node-compile-cache"))).toEqual([]);
  });

  test("unpacks another user's files as root", confines(ROOT), async ({ box }) => {
    await box.outside("echo packed >file && tar -cf a.tar --owner 1234 --group 1234 file && rm file");
    expect(await box.confined("tar -xf a.tar && cat file")).toMatchObject({
      status: 0,
      stdout: "packed\n",
      stderr: "",
    });
  });
});

describe.for(USERS)("git, for $user", ({ test, needed }) => {
  test("commits as the user, and passes over what is ignored or denied", confines(...needed), async ({ box }) => {
    furnish(box, {
      ".gitconfig": "-> dotfiles/gitconfig",
      "dotfiles/gitconfig": `\ufeff[user]\r\nname = "A \\"Quoted\\" User"\r\nemail = home@example.com\r\n[include]\r\npath = ~/dotfiles/more
        [includeIf "gitdir:${box.project}/"]\npath = .work\n[includeIf "gitdir:/elsewhere/"]\npath = .other`,
      "dotfiles/more": `[init]\ndefaultBranch = trunk\n[alias]\nlast = log -1 --format='%an %ae %D' --name-only
        [core]\nexcludesFile = ~/.ignored\n[credential]\nhelper = !echo hush\n[http]\nextraHeader = X: hush
        [url "https://hush@git.example/"]\ninsteadOf = https://git.example/`,
      ".work": "[user]\nemail = work@example.com\n[github]\ntoken = hush",
      ".other": "[user]\nemail = other@example.com",
      ".ignored": "*.swp",
    });
    for (const name of ["kept", "a.swp", "odd [1]/.env"]) box.put(name);
    await box.outside("git init -q");
    const commit = `git config init.defaultBranch && git add -A && git commit -qm first && git last; ${LEAKS}`;
    expect(await box.confined(commit, { profile: { deniedReads: ["**/.env"] } })).toMatchObject({
      stdout: 'trunk\nA "Quoted" User work@example.com HEAD -> trunk\n\nkept\n',
      stderr: "",
    });
    expect((await box.confined("git config --global user.name Other")).status).not.toBe(0);
    expect(readFileSync(join(box.home, ".gitconfig"), "utf8")).not.toContain("Other");
  });
});

describe("git", confines(), () => {
  test("makes no unsigned commit for a user who signs", async ({ box }) => {
    furnish(box, { ".gitconfig": "[user]\nname = A\nemail = a@example.com\n[commit]\ngpgSign" });
    await box.outside("git init -q");
    const { status, stderr } = await box.confined("git commit --allow-empty -m first");
    expect(status).toBe(128);
    expect(stderr).toMatch(/The user signs commits.*\n.*SAYSO_UNCONFINED=1/);
    expect(await box.outside("git rev-list --all")).toBe("");
  });

  test("runs the user's global hooks", async ({ box }) => {
    furnish(box, { ".gitconfig": "[user]\nname = A\nemail = a@example.com\n[core]\nhooksPath = ~/.githooks" });
    furnish(box, { ".githooks/pre-commit": script("echo checked; exit 1") });
    await box.outside("git init -q");
    expect((await box.confined("git commit --allow-empty -m first")).stderr).toMatch(/^checked\n/);
  });
});
