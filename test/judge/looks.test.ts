import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { phraseText } from "../../src/model/phrase.js";
import { linesIn } from "../shell/programs/calls.js";
import { STARTER, starterTests } from "./starter.js";

const { project, judge } = starterTests();

/** One test for each command. A program that is not installed asks anyway, so each gets a stand-in. */
function each(verdict: string, block: string) {
  test.each(linesIn(block).flatMap((line) => line.split(" ;; ")))(`${verdict}: %s`, (command) => {
    project.write(join(project.bin, command.split(" ")[0] ?? ""), "#!/bin/sh\n", 0o755);
    expect(judge(STARTER, command).verdict).toBe(verdict);
  });
}

describe("a flag shows the version or the help only of a program that reads it so", () => {
  each(
    "ask",
    `bundle -V ;; yarn -V ;; yarn -version ;; tclsh --version ;; jshell -v ;; swift -v ;; pbpaste --help ;; yarn store --help
    bun owner --help ;; java -agentpath:a.so=b -version ;; mvn -v --log-file=a ;; gradle -v --scan`,
  );
  each(
    "allow",
    `bundle -v ;; bundle --version ;; yarn -v ;; pnpm -v ;; bun -v ;; deno -V ;; node -v ;; ruby -v ;; php -v ;; python3 -V ;; pip -V
    uv -V ;; poetry -V ;; cargo -V ;; rustc -vV ;; java -version ;; mvn -v ;; gradle -v ;; gem -v ;; git -v ;; docker -v ;; kubectl -h
    terraform -version ;; pytest --help ;; npm publish --help ;; pnpm update --help ;; pnpm ls --help ;; kubectl get pods --help`,
  );
});

describe("where options can write, run or connect, a look takes only those that are listed", () => {
  each(
    "ask",
    `gofmt -l --w . ;; gofmt -l -cpuprofile=a . ;; go list -export ./... ;; go list -mod=mod ./... ;; go doc -http
    rustc --print=cfg -Zcodegen-backend=a ;; gem list -r --source https://example.com ;; redis-cli --pipe -3 ping
    docker buildx inspect --bootstrap ;; docker compose config --services --output=a ;; docker-compose config -q -o a
    docker compose config --services --environment ;; docker top web -auxe ;; podman info --runtime=./a
    kubectl get pods --kuberc=a ;; kubectl get pods --profile=cpu ;; kubectl create --edit -f a --dry-run=client
    kubectl create secret generic a --from-file=. --dry-run=client -o yaml ;; kubectl describe secret a -v=8
    helm show values a/b --repository-cache c ;; k3d cluster list --token ;; minikube status --log_file=a
    vercel whoami --api https://example.com ;; netlify status --http-proxy=example.com ;; gsutil -oBoto:proxy=a.test ls
    pnpm ls --pnpmfile=a.cjs ;; pnpm ls --config.pnpmfile=a.cjs ;; pnpm audit --ignore-unfixable ;; yarn list --har
    npm view a --https-proxy=example.com:1 ;; npm ls --logs-dir=a ;; npm ls --cache=a ;; pip list --log-file a ;; pip list --local-log=a
    pip index versions a --proxy example.com:1 ;; uv pip list --python ./a ;; uv python pin --rm ;; conda env export -f a.yml
    conda info --unsafe-channels ;; glab api projects/1/uploads --form=file=@a.txt ;; apt-cache policy -p a ;; apt-cache -s show policy
    mount --source=/dev/sdb1 --target=/mnt ;; dnf list --setopt=pluginpath=a ;; xcode-select -p --install
    whois --host=example.com localhost ;; nslookup -domain=example.com localhost ;; ncat -z localhost 80 --proxy=example.com:1
    yq -n --expression='strenv(A)' ;; yq --split-exp-file=a b.yml ;; less -k a a.txt ;; conda list $(cat a.txt)`,
  );
  each(
    "allow",
    `gofmt -l -s . ;; go list -m -u -json all ;; go list -mod=readonly -f '{{.Dir}}' ./... ;; go env -json ;; go doc -all fmt
    go version -m a ;; go mod why -m a ;; rustc --print sysroot ;; gem list --local ;; redis-cli -p 6380 ping
    docker buildx ls ;; docker compose -f a.yml config --quiet ;; docker-compose config --services ;; docker top web ;; podman ps -a
    kubectl get pods -A -owide --show-labels --sort-by=.metadata.name ;; kubectl get deploy a -n b -o jsonpath='{.spec.profile}' -w
    kubectl logs -f --tail=50 --since 1h -c a deploy/b ;; kubectl describe pod a ;; kubectl config view --minify
    kubectl version --client ;; kubectl rollout status deploy/a --timeout=60s ;; kubectl top pods --containers
    kubectl create deployment a --image=nginx --dry-run=client -o yaml ;; kubectl wait --for=condition=ready pod -l app=a
    helm list -A -o json ;; helm status a -n b ;; helm history a --max 5 ;; helm search repo a --versions ;; minikube status -p a
    vercel ls --prod ;; fly logs -a a --no-tail ;; heroku logs --tail -n 100 ;; gsutil ls -lh gs://a
    npm ls --depth=0 --json ;; npm ls -g --depth 0 ;; npm ls --all --omit=dev ;; npm outdated --long ;; npm audit --audit-level=high
    npm view a versions --json ;; pnpm -r ls --depth -1 ;; pnpm outdated -r ;; pnpm --filter ./site why a ;; yarn list --pattern a
    yarn info a --json ;; bun pm ls --all ;; pip list --outdated --format=json ;; pip show -f a ;; uv pip list --format json
    uv python list --only-installed ;; conda list -n a ;; conda info --envs ;; apt list --installed ;; dnf list --installed
    hostname -I ;; mount ;; xcode-select -p ;; nc -zv -w2 localhost 80 ;; yq -o=json -I2 .a b.yml ;; man -k a`,
  );
});

describe("a word that makes a look write, run, connect or print a secret", () => {
  each(
    "ask",
    `nm --plugin ./a.so a.txt ;; nm @a.txt ;; rustc --print=cfg=a ;; cargo +./chain version ;; cargo owner --list --add=a
    kubectl config view -o go-template-file=a.txt ;; kubectl get pods -ojsonpath-file=a ;; kubectl get pods -s localhost:1
    kubectl get SeCrets ;; kubectl label secret a b=c --dry-run=client -o yaml ;; kubectl wait secret/a --for=create -o yaml
    kubectl diff -k example.com/a ;; helm get notes a ;; docker buildx history rm --all ;; docker buildx history export a
    docker top web eww ;; docker manifest inspect example.com/a ;; docker compose -f git@example.com:a.git ps
    aws s3 ls --endpoint https://example.com ;; fly version upgrade ;; pg_isready -d host=example.com
    git fetch --stdin origin ;; git fetch -f origin tag v1 ;; git fetch --set-upstream origin a ;; git help -w log ;; git var -l
    git fetch . +HEAD~3:refs/remotes/origin/main ;; git reflog write a b c d ;; git config --get http.a.EXTRAHEADER
    git config sendemail.smtpPass ;; git config --get-regexp http ;; gh browse ;; glab variable get A ;; glab config get TOKEN
    glab api projects/1/variables ;; glab api projects/1/%76ariables ;; bun audit fix ;; npm fund a ;; npm view a/b
    npm view @a/b@c/d ;; yarn config get npmScopes ;; npm config get registry https-proxy ;; uv python find ./a
    ps -auxe ;; ps ewwp1 ;; ps axeopid,cmd ;; brew info ./a.rb ;; journalctl --relinquish-var ;; systemctl status a --image=b
    defaults read ;; lsof -i @a.example.com ;; dig +domain=example.com localhost ;; ping localhost 134744072
    curl -H Host: localhost ;; curl -H 'SET a :b' localhost ;; curl --url @localhost ;; xz -t -d a.xz ;; bat cache --clear
    tmux display -p '#{=99;E:#{a:35}(touch a)}' ;; tmux ls -F '#{GITHUB_TOKEN}' ;; xargs -a ~/.zshrc ;; rtk err echo 'a; touch b'
    rtk gain --reset ;; bd ready --claim ;; mise config get ;; mise ls-remote asdf:a/b`,
  );
  each(
    "allow",
    `nm -gC a.txt ;; cargo +nightly tree -i a ;; cargo metadata --no-deps ;; cargo owner --list ;; helm get metadata a
    docker buildx history ls ;; docker image history a ;; docker image inspect a ;; docker logs --tail 5 $(docker ps -q)
    aws s3 ls --endpoint-url http://localhost:4566 ;; fly version ;; pg_isready -h localhost -d a -U b
    git fetch --prune --tags --depth=1 origin main ;; git config --list ;; git config user.name ;; git remote -v
    gh browse -n ;; glab mr list ;; glab api projects/a%2Fb/issues ;; npm view @a/b version ;; npm config get registry ;; npm fund
    ps axo user,pid ;; ps -eo pid,user ;; ps -aux ;; brew info a/b/c ;; lsof -iTCP:80 -sTCP:LISTEN ;; defaults read a b
    curl -H 'Accept: text/html' -H 'Host: a' localhost ;; xz -t a.xz ;; bat a.txt ;; rtk proxy echo 'a; b' ;; bd ready --json
    tmux list-panes -F '#{pane_id} #{?pane_active,a,b} #S' ;; mise settings get jobs ;; mise ls-remote npm:a ;; crontab -l`,
  );
});

describe("programs that are alike do not share their looks", () => {
  each("ask", "gh ci view ;; vercel status ;; hatch check --fix ;; pdm check ;; pipenv check");
  each("allow", "glab ci status ;; netlify status ;; poetry check ;; poetry show --tree ;; pdm list ;; pipenv graph");
});

describe("a query is a look only if it keeps to its input", () => {
  each(
    "ask",
    `jq -n null//env ;; jq -n '$ ENV' ;; jq -n -f /dev/stdin ;; jq -n ".a | $(cat a.txt)" ;; gh pr list --json a --jq null//env
    jq -n 'import "config" as $c {search: "~/.docker"}; $c' ;; yq -n 'load_str(".env")' ;; yq eval -n 'eval("stre" + "nv(A)")'`,
  );
  each(
    "allow",
    `jq '.env | keys' a.json ;; jq '.["env"]' env/a.json ;; jq --arg env a '.[$env]' a.json ;; jq {env:.include} a.json ;; yq e .a env.yml
    gh pr view --json a --jq .a.env ;; for n in 1 2; do jq ".[$n]" a.json; done`,
  );
});

describe("comparing directories prints the credentials in them", () => {
  each(
    "ask",
    `diff -rN . /tmp/a ;; diff -rN --from-file=$HOME /tmp/a ;; git diff /tmp/a ~ ;; git diff --no-index . site ;; git diff site ../..`,
  );
  each("allow", "diff -r site dist ;; diff -rq . /tmp/a ;; diff -u a.txt /tmp/a.txt ;; git diff main -- $PROJECT/site");
});

test("a card names the word that is more than a look", () => {
  const [{ effect }] = judge(STARTER, "yarn list --har").evidence.effects;
  expect([effect.impact, phraseText(effect.does)]).toEqual([
    "outward",
    "lists packages, and with `--har` may do more than look",
  ]);
});

test("a deny rule holds for the words that rtk gives to a shell", () => {
  project.write(join(project.bin, "rtk"), "#!/bin/sh\n", 0o755);
  expect(judge({ security: "full", denylist: ["curl"] }, "rtk err echo 'a; curl localhost'").verdict).toBe("deny");
});
