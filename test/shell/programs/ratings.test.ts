import { describe, expect, test } from "vitest";
import { phraseText } from "../../../src/model/phrase.js";
import { byName, lookUp, TABLES } from "../../../src/shell/programs/table.js";
import { linesOf } from "../../../src/shell/rating/rate-lines.js";
import { rateScript, readProgram } from "../../../src/shell/rating/read-program.js";
import type { Rating } from "../../../src/shell/rating/reading.js";
import { applyTaught, type TaughtProgram } from "../../../src/shell/rating/taught.js";
import { argsOf, linesIn, read } from "./calls.js";

/** One test for each line of `command → expected`. */
function each(actual: (command: string) => unknown, block: string) {
  test.each(linesIn(block))("%s", (line) => {
    const [command = "", expected = ""] = line.split(" →");
    expect(String(actual(command) ?? "")).toBe(expected.trim());
  });
}

const texts = (args: Rating["paths"]) => args?.map((arg) => arg.text).join(" ") ?? "all";

describe("targets", () =>
  each(
    (command) =>
      read(command)
        .rating?.targets?.map(({ kind, name = "?" }) => (kind === "other" ? name : `${kind} ${name}`))
        .join(", "),
    `
    git push →
    git push -u origin topic → origin
    git push origin $plain → ?
    git push origin HEAD:main → origin main
    git push origin a:refs/heads/master b → origin master, origin
    git push origin $plain:main → origin main
    git push origin main:topic → origin
    git push --all origin → origin main, origin master, origin all branches
    git push origin 'refs/heads/*' → origin main, origin master, origin all branches
    git push origin topic/$x → ?
    git push 'or*' a → ?
    git push --repo=upstream → upstream
    git push git@example.com:a/b topic → address example.com
    git fetch origin → origin
    git ls-remote https://example.com/a → address example.com
    git config --global user.name A → global
    curl https://API.example.com:8443/a → address api.example.com
    curl example.com/a → address example.com
    curl http://localhost:3000/$x → loopback localhost
    curl http://[::1]:80/ 127.0.0.1 → loopback ::1, loopback 127.0.0.1
    curl http://localhost:3000$x → address ?
    curl http://localhost@example.com/ → address example.com
    curl http://localhost:1@example.com/ → address example.com
    curl http://example.com#@localhost/ → address example.com
    curl http:/example.com → address ?
    curl http://localhost.example.com → address localhost.example.com
    curl http://127.0.0.1.example.com → address 127.0.0.1.example.com
    curl http://{localhost,example.com}/ → address ?
    curl -x example.com:1 localhost → loopback localhost, address example.com
    http_proxy=http://example.com curl localhost → loopback localhost, address example.com
    curl --resolve localhost:80:10.0.0.1 localhost → loopback localhost, address ?
    curl localhost --url example.com → loopback localhost, address example.com
    dig +short @1.1.1.1 example.com A → address 1.1.1.1, address example.com
    nc -z localhost 80 → loopback localhost
    ssh -p 22 me@example.com ls → address example.com
    scp a me@example.com:b → address example.com
    gh api repos/o/r/pulls/3/comments/11/replies -f body=a → POST repos/o/r/pulls/*/comments/*/replies
    gh api -X put /repos/1/2/pulls/3/merge → PUT repos/1/2/pulls/*/merge
    gh api repos/o/r/pulls/$x/comments -f a=b → ?
    gh api repos/o/r/* -f a=b → ?
    gh api repos/o/r/issues/../../x -f a=b → ?
    gh api https://example.com/a → address example.com
    gh api --hostname example.com user → address example.com
    gh api graphql -f 'query=mutation { a: addComment(input: {body: "} x {"}) { id } b }' → POST graphql addComment, POST graphql b
    gh pr create --fill →
    gh pr create -R o/r → o/r
    gh pr comment https://github.com/o/r/pull/1 -b x → o/r
    gh pr comment $x -b x → ?
    gh pr view -R example.com/o/r → address example.com, o/r
    GH_REPO=o/r gh issue close 1 → o/r
    npm -g install x → global
    npm view x --registry https://example.com → address example.com
    kubectl --context dev apply -f a → dev
    kubectl apply -f a --context=prod → prod
    kubectl apply -f a →
    kubectl --context $x apply -f a → ?
    kubectl get pods -s https://example.com → address example.com
    AWS_PROFILE=prod aws s3 ls → prod
    aws s3 cp a s3://b --profile dev → dev
    docker -H tcp://example.com:2375 ps → address example.com
    docker --context remote ps → remote
    uv run aws --profile dev s3 ls → dev`,
  ));

describe("words for the card", () =>
  each(
    (command) => phraseText(read(command).rating?.does ?? []).replaceAll("`", '"'),
    `
    git push origin topic → pushes "topic" to "origin"
    git push origin main → pushes "main" to "origin"
    git push -f → force-pushes to its remote
    git push origin :topic → deletes "topic" on "origin"
    git branch -D main → deletes the branch "main"
    git branch $x → perhaps deletes the branch "$x", depending on "$x"
    git checkout -- a b → discards uncommitted changes to "a", "b"
    git fetch → fetches
    git $x a → may do anything that "git" can, depending on "$x"
    gh pr merge 3 → merges the pull request "3"
    npm install left-pad → installs "left-pad"
    npm install a b c d e f → installs "a", "b", "c", "d" and 2 more
    npm run build → runs the task "build"
    make a b → runs the tasks "a", "b"
    python3 tool.py --purge → runs "tool.py" with "--purge"
    curl -d a example.com → sends data to "example.com"
    mailer list → runs "mailer", which sayso does not know`,
  ));

describe("the words that may be paths", () =>
  each(
    (command) => texts(read(command).rating?.paths),
    `
    git commit -m /etc/x -F notes → commit notes
    git commit -m $x → commit
    echo .env $x →
    grep -n .env a → a
    rg -g !.env x site → site
    sed -i /a/d b → b
    sed 'r .env' a → a .env
    jq .env a.json → a.json
    curl -d @.env -F a=@b;type=c -H a:b example.com → .env b
    curl file:///etc/passwd → /etc/passwd
    gh pr create --title /a --body-file b → pr create b
    gh api a/b -F c=@d → d
    prettier --config=../a b → b ../a
    dd if=.env → .env`,
  ));

describe("where it works", () =>
  each(
    (command) => read(command).rating?.worksIn?.map((arg) => arg.text),
    `
    git -C ../a commit -C HEAD → ../a
    npm test --prefix=../a → ../a
    make -C../a → ../a
    uv run --project ../a pytest → ../a`,
  ));

describe("a launcher needs the program installed", () =>
  each(
    (command) => read(command).rating?.ifInstalled,
    `
    npx tsc → tsc
    npm exec some-tool → some-tool
    npx @biomejs/biome check → biome
    uv run mailer → mailer
    uv run pytest →`,
  ));

describe("what it prints", () =>
  each(
    (command) => read(command).prints,
    `
    git rev-parse --short HEAD → word
    git -C site rev-parse --abbrev-ref HEAD → branch
    git rev-parse --show-toplevel → path
    git rev-parse --force →
    git rev-parse -- a →
    git rev-parse a..b →
    git rev-parse $x →
    git merge-base HEAD main → word
    git merge-base --all a b →
    git branch --show-current → branch
    mktemp -d → scratch
    mktemp /tmp/a.XXXX → scratch
    mktemp /tmp/../a.XXXX →
    mktemp -p site →
    TMPDIR=site mktemp →
    date +%s → word
    date '+%s -f' →`,
  ));

describe("whether a call is opaque", () =>
  each(
    (command) => !!read(command).opaque,
    `
    git commit -q -m $x → false
    git log --grep $x → false
    git log --author-date-order $x → true
    git log --format --grep $x → true
    git log --output=$x → true
    git -c user.name=A commit → false
    git -c core.pager=less log → true
    git config user.email a@example.com → false
    git config user.name A core.pager x → true
    go build -ldflags '-s -w' → false
    go build -ldflags -extld=x → true
    tsc --outDir dist → false
    sort --key=$x a → false
    sort --out$x a → true
    rg -n -e $x a → false
    awk '{ print $1 } $2 > 3 { n++ }' → false
    awk '/a|b/ { print "a > b | c" }' → false
    awk '{ print ($1) > "f" }' → true
    awk '{ print a /"/ > "f" }' → true
    awk '/"/ { print > "f" } /"/' → true
    awk '{ printf("a") | "sh" }' → true`,
  ));

test("padding does not hide a subcommand", () => {
  expect(read(`git stash ${"-z a ".repeat(50)} drop`).rating?.impact).toBe("destroy");
  expect(read(`git add ${"a ".repeat(50)}`).rating?.impact).toBe("work");
});

test("a directory that an option names is written", () => {
  expect(read("tsc --outDir dist").writes?.map(({ how, path }) => `${how} ${path.text}`)).toEqual([
    "open dist",
    "within dist",
  ]);
});

test("a name given to git checkout may be a file's", () => {
  expect(read("git checkout site").discards).toEqual({ text: "site" });
  expect(read("git checkout -b site").discards).toBeUndefined();
});

describe("the project's own executables", () =>
  each(
    (command) => {
      const [name, ...args] = argsOf(command);
      return rateScript(name?.text ?? "", args).impact;
    },
    `
    build.sh --release → work
    target/release/app → work
    run-tests.sh reset → work
    deploy.sh → outward
    run.sh deploy.yml → outward
    db.sh 'DROP TABLE a' → destroy
    resetDatabase → destroy
    mvnw test → work
    mvnw --version → work
    mvnw test deploy → outward
    gradlew flywayClean → destroy`,
  ));

describe("a subcommand is told from a word behind one that only leads to others", () =>
  each(
    (command) => read(command).subcommand?.name,
    `
    git stash push → stash
    docker push a → push
    docker image push a →
    yarn npm publish →
    git my-alias push →`,
  ));

describe("a taught program", () => {
  const rate = (taught: TaughtProgram) => (command: string) =>
    applyTaught(taught, read(command), argsOf(command).slice(1)).rating?.impact;
  each(
    rate({ look: ["list", "show"], outward: ["send"], destroy: ["purge", "send --all"] }),
    `
    mailer list --unread → look
    mailer show purge → look
    mailer send a → outward
    mailer send a --all → destroy
    mailer send --al → destroy
    mailer send $x → destroy
    mailer --to list send → outward
    mailer $x → destroy
    mailer other → outward`,
  );
  each(
    rate({ impact: "look", destroy: ["wipe"] }),
    `
    mylint reset.ts → look
    mylint cache wipe → destroy`,
  );

  test("keeps what the table knows of its writes and targets", () => {
    const reading = applyTaught({ impact: "work" }, read("curl -o a example.com"), argsOf("-o a example.com"));
    expect(reading).toMatchObject({
      writes: [{ path: { text: "a" } }],
      rating: { impact: "work", targets: [{ name: "example.com" }] },
    });
  });
});

test("a program that is only a link to a version manager is not rated as that", () => {
  expect(readProgram(lookUp("mise"), { name: "mailer", args: argsOf("ls"), bsd: false }).rating?.impact).toBe(
    "outward",
  );
});

describe("the table", () => {
  const names = TABLES.flatMap((table) => [...byName(table).keys()]);

  test("names no program twice", () => {
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  });

  test("has only lines that can be read", () => {
    const lines = names.flatMap((name) => linesOf(lookUp(name)?.rates ?? ""));
    const isGuess = (impact: string) => /^(tasks?|script)$/.test(impact);
    expect(lines.filter(({ impact, does }) => /=>/.test(does) || (does === "" && !isGuess(impact)))).toEqual([]);
  });

  test("rates every program, whatever its arguments", () => {
    const calls = ["", "a", "-z", "$x", "run", "exec -", "-- a b", "run -- $x"];
    const unrated = names.flatMap((name) => calls.map((args) => `${name} ${args}`));
    expect(unrated.filter((command) => phraseText(read(command).rating?.does ?? []) === "")).toEqual([]);
  });
});
