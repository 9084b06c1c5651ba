// The environment variables that pick what a program acts on. One that only holds a credential is never among them.
import { anyOf } from "../base/word-lists.js";
import { hasSecretName, type Variables, withoutPassword } from "../model/variables.js";

const variables = (names: string): RegExp => anyOf(names, "i");

const PLACE =
  "(ENV|ENVIRONMENT|STAGE|TARGET|CLUSTER|NAMESPACE|CONTEXT|REGION|ZONE|HOST|SERVER|PROFILE|WORKSPACE|PROJECT|STACK|BUCKET|ACCOUNT|SUBSCRIPTION)(_NAME|_ID)?";

const AWS = "AWS_(DEFAULT_)?(PROFILE|REGION) AWS_(CONFIG|SHARED_CREDENTIALS)_FILE AWS_ROLE_ARN AWS_ENDPOINT_URL\\w*";
const GOOGLE = `CLOUDSDK_(CORE_PROJECT|CORE_ACCOUNT|ACTIVE_CONFIG_NAME|CONFIG|COMPUTE_REGION|COMPUTE_ZONE|CONTAINER_CLUSTER)
  (GOOGLE|GOOGLE_CLOUD|GCLOUD)_(PROJECT|REGION|ZONE) GOOGLE_APPLICATION_CREDENTIALS`;
const AZURE = "(AZURE|ARM)_(SUBSCRIPTION|TENANT)_ID AZURE_(CONFIG_DIR|DEFAULTS_GROUP|STORAGE_ACCOUNT)";
const CLOUDS = `${AWS} ${GOOGLE} ${AZURE} KUBECONFIG KUBE_(CONFIG_PATH|CTX)`;

/** Programs, and the variables that they read. */
const READERS: Record<string, string> = {
  "aws sam eksctl": AWS,
  "gcloud gsutil bq": GOOGLE,
  az: AZURE,
  "kubectl oc kustomize flux": "KUBECONFIG",
  helm: "KUBECONFIG HELM_(NAMESPACE|KUBECONTEXT|KUBEAPISERVER)",
  argocd: "KUBECONFIG ARGOCD_(SERVER|OPTS)",
  "terraform tofu terragrunt": `TF_(WORKSPACE|DATA_DIR|CLI_ARGS\\w*|CLOUD_(ORGANIZATION|PROJECT|HOSTNAME)) TF_VAR_(\\w+_)?${PLACE} ${CLOUDS}`,
  pulumi: `PULUMI_(STACK|BACKEND_URL) ${CLOUDS}`,
  "docker docker-compose podman":
    "DOCKER_(HOST|CONTEXT) COMPOSE_(FILE|PROJECT_NAME|PROFILES|ENV_FILES) CONTAINER_(HOST|CONNECTION)",
  git: "GIT_(DIR|WORK_TREE|NAMESPACE)",
  gh: "GH_(HOST|REPO)",
  glab: "GITLAB_(HOST|REPO)",
  "psql pg_dump pg_dumpall pg_restore createdb dropdb": "PG(HOST|HOSTADDR|PORT|DATABASE|USER|SERVICE)",
  "mysql mysqldump mysqladmin mariadb": "MYSQL_(HOST|TCP_PORT|UNIX_PORT)",
  vault: "VAULT_(ADDR|NAMESPACE)",
  nomad: "NOMAD_(ADDR|NAMESPACE|REGION)",
  consul: "CONSUL_(HTTP_ADDR|NAMESPACE)",
  heroku: "HEROKU_APP",
  "fly flyctl": "FLY_APP",
  twine: "TWINE_REPOSITORY(_URL)?",
  "rm rmdir cp mv ln mkdir touch chmod chown tee sed awk tar zip unzip gzip gunzip kill curl wget ssh scp rsync": "",
};

/** What scripts, applications and the programs that are not listed above go by, besides all of those. */
const OTHERS = `(DEPLOY|TARGET)_${PLACE} ENV ENVIRONMENT STAGE TARGET CLUSTER NAMESPACE REGION STACK CI_ENVIRONMENT_NAME
  (APP|NODE|RAILS|RACK|MIX|FLASK|ASPNETCORE|DOTNET|CLOUDFLARE)_(ENV|ENVIRONMENT) DJANGO_SETTINGS_MODULE SPRING_PROFILES_ACTIVE
  (DATABASE|REDIS|MONGO|MONGODB)_UR[IL] DB_(HOST|NAME) NPM_CONFIG_REGISTRY ANSIBLE_(INVENTORY|CONFIG)
  CDK_DEFAULT_(ACCOUNT|REGION) VERCEL_(ORG|PROJECT)_ID NETLIFY_SITE_ID CLOUDFLARE_ACCOUNT_ID RESTIC_REPOSITORY BORG_REPO`;

/** The variables of each program that is known to read no others. */
export const READ_BY: ReadonlyMap<string, RegExp> = new Map(
  Object.entries(READERS).flatMap(([programs, names]) => programs.split(" ").map((name) => [name, variables(names)])),
);

const ANY_TARGET = variables([...Object.values(READERS), OTHERS].join(" "));

/** Such a name suggests a target where a command itself uses the variable, as in `kubectl -n "$APP_NAMESPACE"`. */
const NAMES_A_PLACE = variables(`(\\w+_)?${PLACE}`);

/** Whether the command's text has `$NAME` or `${NAME`. */
export const isUsedIn = (command: string, name: string): boolean => new RegExp(`\\$\\{?${name}\\b`).test(command);

/** Those of an environment that could pick the command's target. A URL's password picks none, so it is not sent. */
export function targetVariablesIn(environment: NodeJS.ProcessEnv, command: string): Variables {
  const found: Variables = {};
  for (const [name, value] of Object.entries(environment)) {
    const picksTarget = ANY_TARGET.test(name) || (NAMES_A_PLACE.test(name) && isUsedIn(command, name));
    if (value && picksTarget && !hasSecretName(name)) found[name] = withoutPassword(value);
  }
  return found;
}
