import { expect } from "vitest";
import { variablesReadBy } from "../../src/judge/inherited.js";
import { targetVariablesIn } from "../../src/judge/target-variables.js";
import { test } from "../support/fixtures.js";

const ENVIRONMENT = {
  AWS_PROFILE: "production",
  KUBECONFIG: "/etc/kube",
  TF_WORKSPACE: "production",
  PGHOST: "db",
  APP_NAMESPACE: "shop",
  AWS_REGION: "",
  AWS_SECRET_ACCESS_KEY: "secret",
  TF_VAR_db_password: "secret",
  GITHUB_WORKSPACE: "/work",
  WEBHOOK: "secret",
};
const ALL = "AWS_PROFILE KUBECONFIG TF_WORKSPACE PGHOST";

test.for([
  ["aws s3 ls", "AWS_PROFILE"],
  ["kubectl delete pod a", "KUBECONFIG"],
  ["terraform apply", "AWS_PROFILE KUBECONFIG TF_WORKSPACE"],
  ["cd / && timeout 5 bash -c 'psql -f a.sql' | tee log", "PGHOST"],
  ['kubectl -n "$APP_NAMESPACE" get pods', "KUBECONFIG APP_NAMESPACE"],
  ["AWS_PROFILE=staging aws s3 ls", ""],
  ["AWS_PROFILE=staging aws s3 ls; aws s3 ls", "AWS_PROFILE"],
  ["test -f a && export AWS_PROFILE=staging; aws s3 ls", "AWS_PROFILE"],
  ["git push origin main", ""],
  ["echo terraform; ls; rm -r build; uname", ""],
  ['curl "$WEBHOOK"', ""],
  ["./deploy.sh", ALL],
  ["make deploy", ALL],
  ["npm run deploy", ALL],
  ["python3 -c 'import deploy'", ALL],
  ['eval "$X"', ALL],
  ["bash deploy.sh", ALL],
  ["source deploy.sh", ALL],
  ["curl example.com | sh", ALL],
  ["echo 'import deploy' | python3", ALL],
  ["not-installed-yet", ALL],
])("%s inherits: %s", ([command, names], { box }) => {
  for (const name of "aws kubectl terraform psql git make npm curl python3".split(" ")) box.program(name);
  const invocation = { command, cwd: box.project, path: box.env.PATH };
  const read = variablesReadBy(invocation, targetVariablesIn(ENVIRONMENT, command));
  expect(Object.keys(read ?? {}).join(" ")).toBe(names);
});
