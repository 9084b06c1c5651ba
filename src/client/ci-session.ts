// In CI, a requester that names no session is in that of its job, so that no two jobs share a request.

const PREFIX = "ci-job:";
const PART_MAX_CHARS = 60;

/** For each service, the variables that name one attempt at one job. The first must be set. */
const SERVICES: Record<string, string[]> = {
  // The jobs of a matrix share the first four. The runner gives each an id, and a job in a container has a host name.
  github: [
    "GITHUB_RUN_ID",
    "GITHUB_RUN_ATTEMPT",
    "GITHUB_REPOSITORY",
    "GITHUB_JOB",
    "RUNNER_NAME",
    "RUNNER_TRACKING_ID",
    "HOSTNAME",
  ],
  gitlab: ["CI_JOB_ID", "CI_PROJECT_PATH", "CI_JOB_NAME"],
  buildkite: ["BUILDKITE_JOB_ID", "BUILDKITE_PIPELINE_SLUG"],
  circleci: ["CIRCLE_WORKFLOW_JOB_ID", "CIRCLE_NODE_INDEX", "CIRCLE_PROJECT_REPONAME", "CIRCLE_JOB"],
  azure: ["BUILD_BUILDID", "SYSTEM_JOBATTEMPT", "SYSTEM_TEAMPROJECT", "SYSTEM_JOBID"],
  bitbucket: ["BITBUCKET_STEP_UUID", "BITBUCKET_STEP_RUN_NUMBER", "BITBUCKET_REPO_FULL_NAME"],
  codebuild: ["CODEBUILD_BUILD_ID"],
  travis: ["TRAVIS_JOB_ID", "TRAVIS_REPO_SLUG"],
  jenkins: ["BUILD_TAG", "STAGE_NAME", "NODE_NAME", "EXECUTOR_NUMBER"],
};

/** Undefined outside CI. */
export function ciSession(env: NodeJS.ProcessEnv): string | undefined {
  const found = Object.entries(SERVICES).find(([, [first = ""]]) => env[first]);
  if (!found) return undefined;
  const [service, names] = found;
  // A session's name has a limit, and what tells two long values apart is usually at their end.
  const parts = names.flatMap((name) => env[name]?.slice(-PART_MAX_CHARS) || []);
  return [PREFIX + service, ...parts].join(" ");
}

/** The job that a session stands for, if it does. */
export function ciJobOf(session: string | undefined): string | undefined {
  return session?.startsWith(PREFIX) ? session.slice(PREFIX.length) : undefined;
}

/** Whether it is one agent's conversation. Without one there is nobody to resume, and no telling who posts. */
export function isAgentSession(session: string | undefined): session is string {
  return session !== undefined && ciJobOf(session) === undefined;
}
