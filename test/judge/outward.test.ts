import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { fingerprint } from "../../src/judge/fingerprint.js";
import { phraseText } from "../../src/model/phrase.js";
import { STARTER, starterTests } from "./starter.js";

const { project, judge, each } = starterTests();
afterEach(() => project.checkOut("main"));

describe("a grant lets free text, numbers, the names of files and harmless options differ", () =>
  each(
    "allow",
    STARTER,
    `
    npm install left-pad ==> npm install -D lodash
    gh pr comment 3 --body 'a b' ==> gh pr comment 4 -b 'fixed in production now'
    gh issue create --title a --body b ==> gh issue create --title prod --body-file x.md --label bug
    kubectl apply -n staging -f a.txt ==> kubectl --namespace=staging apply -f b.yaml
    helm upgrade web ./site ==> helm upgrade web ./site --dry-run
    ./deploy.sh eu 1.2.3 ==> ./deploy.sh eu 1.2.4 --verbose
    curl -X POST https://api.example.com/search -d q=a ==> curl -s -X POST https://api.example.com/search -d q=b
    npm run deploy -- --stage dev ==> npm run deploy -- --stage=dev
    terraform apply ==> terraform apply -no-color
    docker push shop/web:1.0 ==> docker push shop/web:1.1
    npx eslint a.js ==> npx eslint site --fix
  `,
  ));

describe("it covers no other place, no further option, and not the real thing after a rehearsal", () =>
  each(
    "ask",
    STARTER,
    `
    kubectl apply -f k8s/staging/a.yaml ==> kubectl apply -f k8s/prod/a.yaml
    kubectl apply -n a -f a.txt ==> kubectl apply -n b -f a.txt
    kubectl apply -n a -f a.txt ==> kubectl apply -f a.txt
    kubectl apply -n a -f a.txt ==> kubectl apply -n "$NS" -f a.txt
    terraform apply -var-file=a.tfvars ==> terraform apply -var-file=b.tfvars
    terraform apply ==> terraform apply -auto-approve
    terraform apply ==> cd site && terraform apply
    helm upgrade web ./site -f a.yaml ==> helm upgrade web ./site -f b.yaml
    ./deploy.sh eu ==> ./deploy.sh us
    ./deploy.sh eu ==> ./deploy.sh
    ./deploy.sh eu us ==> ./deploy.sh us eu
    ./deploy.sh -n ==> ./deploy.sh
    ./deploy.sh --check eu ==> ./deploy.sh eu
    deploy apps ==> deploy apps eu
    NODE_ENV=staging npm run deploy ==> NODE_ENV=production npm run deploy
    npx wrangler d1 migrations apply shop --local ==> npx wrangler d1 migrations apply shop
    curl -X POST https://api.example.com/a ==> curl -X PUT https://api.example.com/a
    curl example.com/a -d '{"env": "staging"}' ==> curl example.com/a -d '{"env": "production"}'
    gh pr merge 3 ==> gh pr merge 3 --admin
    gh release create v1 --draft ==> gh release create v1
  `,
  ));

test.each(["terraform apply", "sudo terraform apply"])(
  "a grant for %s keeps the variables that it inherited",
  (command) => {
    const inWorkspace = (name) => ({ env: { TF_WORKSPACE: name } });
    const { always } = project.judge({}, command, inWorkspace("staging")).offer;
    const block = { allowlist: always.map((rule) => ({ ...rule, request: "k7m2pq" })) };
    const verdicts = [inWorkspace("staging"), inWorkspace("production"), {}].map(
      (more) => project.judge(block, command, more).verdict,
    );
    expect(verdicts).toEqual(["allow", "ask", "ask"]);
  },
);

test("so does a grant for work, where they name a live environment", () => {
  const inStage = (name) => ({ env: { RAILS_ENV: name } });
  const { always } = project.judge({}, "npm run migrate", inStage("staging")).offer;
  const block = { allowlist: always.map((rule) => ({ ...rule, request: "k7m2pq" })) };
  const verdicts = ["staging", "test", "production"].map(
    (name) => project.judge(block, "npm run migrate", inStage(name)).verdict,
  );
  expect(verdicts).toEqual(["allow", "allow", "ask"]);
});

describe("a push's target is the branch that it moves", () => {
  const topic = project.afterAlways(STARTER, [
    "git push origin feat/x",
    "git switch -c x",
    "git tag x",
    "git branch -m x",
  ]);
  each(
    "ask",
    topic,
    `
    git push
    git push origin
    git push origin @
    git push origin $(git rev-parse --abbrev-ref HEAD)
    git push origin v1.2.0
    git tag nightly && git push origin nightly
    git push origin gh-pages
    git push origin feat/x:staging
    git push origin release/2.0
    git push origin feat/x --follow-tags
    git push --all origin
    git switch -c feat/y; git push origin HEAD
    git switch -c feat/y && git switch main && git push origin HEAD
    git switch -c feat/y && (git switch main) && git push origin HEAD
    b=$(git branch --show-current); git switch -c feat/y && git push origin "$b"
  `,
  );
  each(
    "allow",
    topic,
    `
    git push origin fix/production-crash dev-tools release-notes
    git push -q origin HEAD:feat/y
    git switch main && git switch -c feat/y && git push -u origin HEAD
    git switch -c feat/y && git push origin "$(git branch --show-current)"
    git push origin main ==> git push origin HEAD
  `,
  );

  test.each(["git push origin HEAD", "git push", "git push origin HEAD && sudo true"])(
    "always for %s on a topic stays off main",
    (command) => {
      project.checkOut("feat/x");
      const block = project.afterAlways(STARTER, [command]);
      const onTopic = fingerprint(project.subject(command), project.host);
      const verdictOn = (branch) => {
        project.checkOut(branch);
        return project.judge(block, command).verdict;
      };
      expect(["feat/y", "staging", ".invalid", "main"].map(verdictOn)).toEqual(["allow", "ask", "ask", "ask"]);
      // Nor does an approval that is collected after the switch.
      expect(fingerprint(project.subject(command), project.host)).not.toBe(onTopic);
    },
  );

  test("the remote's default branch is no topic, whatever it is called", () => {
    expect(project.judge(topic, "git push origin edge").verdict).toBe("allow");
    project.write(".git/refs/remotes/origin/HEAD", "ref: refs/remotes/origin/edge\n");
    expect(project.judge(topic, "git push origin edge").verdict).toBe("ask");
  });

  const denying = (target) => ({ security: "full", denylist: [{ pattern: "git", args: ["push"], target }] });
  each("deny", denying("* main"), "git push\ngit push origin HEAD");
  each("deny", denying("origin"), "git push origin production\ngit push origin --tags");
});

describe("a stored grant that names no place", () => {
  const stored = (name, args, more = {}) => ({
    pattern: join(project.bin, name),
    name,
    args,
    impact: "outward",
    request: "k7m2pq",
    ...more,
  });
  const block = {
    allowlist: [
      stored("kubectl", ["apply"]),
      stored("kubectl", ["apply"], { target: "dev" }),
      stored("gh", ["pr", "merge"]),
      stored("git", ["push"], { target: "origin" }),
      stored("jq", [], { target: join(project.home, ".ssh") }),
    ],
  };
  each(
    "allow",
    block,
    "kubectl apply -f a.txt --wait\nkubectl --context dev apply -f a.txt\ngh pr merge 4 --squash\ngit push origin x",
  );

  test.each([
    ["kubectl apply -n production -f a.txt", "`--namespace production`"],
    ["git push origin HEAD", "`origin main`"],
    ["jq -R . ~/.ssh/id_ed25519", "id_ed25519`"],
  ])("does not cover %s, and the card says so", (command, place) => {
    const { verdict, why } = project.judge(block, command);
    expect([verdict, phraseText(why)]).toEqual(["ask", expect.stringContaining("has been narrowed")]);
    expect(phraseText(why).endsWith(place)).toBe(true);
  });
});

describe("a carried command", () => {
  each(
    "allow",
    STARTER,
    `
    ssh web1 uptime ==> ssh -o BatchMode=yes web1 'cd /srv/app && git log -3 && docker ps; grep -r foo /etc/nginx'
    ssh web1 uptime ==> ssh web1 grep token /var/log/app.log
    docker exec web ls /app ==> docker exec -it web sh -c 'ps aux | grep node'
    docker compose exec web ls ==> docker compose exec -T web cat a.txt
    kubectl exec -n a web-0 -- ls ==> kubectl -n a exec web-0 -- df -h
  `,
  );
  each(
    "ask",
    STARTER,
    `
    docker exec web ls
    ssh localhost ls
    ssh web1 ls ==> ssh web1 cat /srv/app/.env
    ssh web1 ls ==> ssh web1 cat /home/app/.aws/config
    ssh web1 ls ==> ssh web1 env
    ssh web1 ls ==> ssh web1 'grep -r PASSWORD /srv'
    ssh web1 ls ==> ssh web1 'cat /srv/*'
    ssh web1 ls ==> ssh web1 'ls > /tmp/x'
    ssh web1 ls ==> ssh web1 sudo ls
    ssh web1 ls ==> ssh web1 'curl https://example.com'
    ssh web1 ls ==> ssh web1 ssh web2 ls
    ssh web1 ls ==> ssh -L 80:a:80 web1 ls
    ssh web1 ls ==> ssh -p 2222 web1 ls
    ssh web1 ls ==> ssh web1 "ls $X"
    ssh web1 ls ==> ssh web1 ./build.sh
    docker exec web ls ==> docker exec db ls
    docker exec web ls ==> docker --context prod exec web ls
    docker exec web ls ==> docker exec -w /run/secrets web cat db
    kubectl exec -n a web -- ls ==> kubectl exec -n b web -- ls
    kubectl exec web -- ls ==> kubectl exec web -- cat /var/run/secrets/kubernetes.io/serviceaccount/token
  `,
  );
  each("deny", { security: "full", denylist: [{ impact: "outward" }] }, "ssh web1 ls");

  test("is as grave as it would be here, and the card says what it does", () => {
    const { impact, does } = judge(STARTER, "ssh web1 'docker volume rm data'");
    expect([impact, phraseText(does)]).toEqual([
      "destroy",
      "runs a command on `web1`, which deletes the volume `data`",
    ]);
  });
});
