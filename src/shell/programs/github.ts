import { phrase } from "../../model/phrase.js";
import { type Arg, knownPart, literal } from "../arg.js";
import type { Target } from "../effect.js";
import { operandsOf, valuesOf } from "../rating/call-words.js";
import { ANY_BRANCH, type RatedCall, type Table, type Tool } from "../rating/program.js";
import type { Reading } from "../rating/reading.js";
import { addressOf, distinct, isUrl, named, SOME_TARGET } from "../rating/targets.js";
import { rateApi } from "./github-api.js";
import { READS_MORE, readsBeyondInput } from "./text.js";

const HOME_HOSTS = /^(((api|www|gist|uploads)\.)?github\.com|gitlab\.com)$/;

const RATES = `
  ., help|version|completion,
    pr|mr|issue|repo|run|workflow|release|gist|label|search|secret|variable|auth|api|project|discussion --help => look shows its help
  api => outward calls the API
  auth token, auth status -t|--show-token, auth git-credential, config get *token* => outward prints its access token
  auth status => look shows who is logged in
  auth => outward changes who is logged in
  status|search, browse -n|--no-browser => look searches the code host
  browse => outward opens the code host in a browser

  pr|mr view|list|ls|diff|checks|status => look reads pull requests
  pr|mr checkout|co -f|--force => destroy replaces a local branch with a pull request's
  pr|mr checkout|co => work checks out the pull request {1}
  pr|mr create|new => outward opens a pull request
  pr|mr merge => outward merges the pull request[ {1}]
  pr|mr close -d|--delete-branch => destroy closes a pull request and deletes its branch
  pr|mr close => outward closes the pull request[ {1}]
  pr|mr|issue comment --delete-last => destroy deletes a comment
  pr|mr comment|note => outward comments on the pull request[ {1}]
  pr|mr review|approve => outward reviews the pull request[ {1}]
  pr|mr edit|update|ready|reopen|lock|unlock|update-branch|revert => outward changes the pull request[ {1}]
  issue view|list|ls|status => look reads issues
  issue create|new => outward opens an issue
  issue comment|note => outward comments on the issue {1}
  issue close => outward closes the issue {1}
  issue edit|update|reopen|lock|unlock|pin|unpin|transfer|develop => outward changes the issue {1}
  discussion view|list => look reads discussions
  discussion comment|create|edit => outward writes in a discussion

  run|ci view|list|ls|watch|status|trace, workflow view|list|ls => look reads the results of CI
  run download => work downloads the files of a CI run
  run|ci rerun|retry|cancel => outward restarts or stops a CI run
  workflow run => outward starts the workflow {1}
  workflow enable|disable => outward switches the workflow {1} on or off
  release view|list|ls|verify => look reads releases
  release download => outward downloads the files of a release
  release create|new => outward publishes the release[ {1}]
  release edit|upload => outward changes the release {1}
  repo view|list|ls, repo deploy-key|autolink|gitignore|license list|view, repo set-default -v|--view => look reads about repositories
  repo sync --force => destroy overwrites a branch with another repository's
  repo clone, gist clone => outward clones {1}
  repo create|new|fork => outward creates a repository
  repo edit|rename|archive|unarchive|sync|set-default => outward changes a repository's settings
  gist create|new|edit => outward uploads files as a gist
  secret|variable set => outward sets {1} for CI
  extension|ext install|upgrade => outward@global installs the extension {1}
  gist|label|secret|variable|cache|project|ruleset|org|alias|extension|ext|codespace|cs|ssh-key|gpg-key|config|attestation list|
    ls|view|get|check|verify|item-list|field-list => look reads from the code host
  repo delete => destroy deletes the repository[ {1}]
  issue|release|gist|label|secret|variable|cache|run|project|codespace|cs|ssh-key|gpg-key|mr delete|delete-asset|remove|
    item-delete|field-delete => destroy deletes[ {1}] on the code host`;

/** `owner/repo`, `host/owner/repo`, or a URL below a repository. */
function repositoryOf(arg: Arg): Target[] {
  const parts = knownPart(arg)
    .replace(/^\w+:\/\//, "")
    .split("/");
  const hasHost = isUrl(arg) || parts.length > 2 || /[:@]/.test(parts[0] ?? "");
  if (!hasHost) return [named(arg)];
  const isRead = !arg.unknown || parts.length > 3;
  return [addressOf(arg), isRead ? named(literal(parts.slice(1, 3).join("/"))) : SOME_TARGET];
}

function finishGh(call: RatedCall): Reading {
  const { words, env } = call;
  const [group, verb, subject] = operandsOf(words);
  const isApi = group?.text === "api" && call.rating.impact !== "look";
  const rating = isApi ? rateApi(call) : call.rating;
  const namesRepository = group?.text === "repo" || (!isApi && group?.text !== "search" && subject && isUrl(subject));
  const repositories = [
    ...valuesOf(words, "-R|--repo"),
    ...[env?.get("GH_REPO") ?? []].flat(),
    ...(subject && namesRepository && !/^(deploy-key|autolink|gitignore|license)$/.test(verb?.text ?? "")
      ? [subject]
      : []),
  ];
  const all = [...(rating.targets ?? []), ...repositories.flatMap(repositoryOf)];
  // Naming the host that it would ask anyway tells nobody else anything.
  const targets = distinct(all.filter(({ kind, name = "" }) => kind !== "address" || !HOME_HOSTS.test(name)));
  if (rating.impact === "look" && valuesOf(words, "-q|--jq").some(readsBeyondInput)) {
    return { rating: { ...rating, ...READS_MORE, targets } };
  }
  if (/^(checkout|co)$/.test(verb?.text ?? "")) return { rating: { ...rating, targets }, switchesTo: ANY_BRANCH };
  const isOnAnother = !isApi && rating.impact === "outward" && repositories[0];
  const does = isOnAnother ? phrase`${rating.does} (${isOnAnother.text})` : rating.does;
  return { rating: { ...rating, does: namesRepository ? rating.does : does, targets } };
}

const CODE_HOST: Tool = {
  kind: "tool",
  closed: "api",
  finish: finishGh,
  targets: "--hostname@ GH_HOST@ GITLAB_HOST@",
  free: "pr|mr|issue|discussion|run|ci|api|label|gist",
  mild: `--repo --title -t --body -b --body-file -F --fill --draft --base -B --head -H --label --add-label --remove-label --assignee
    --add-assignee --reviewer --add-reviewer --milestone --notes --notes-file --generate-notes --subject --comment --reason --jq --template
    --failed --job --raw-field --field --method --header --include --paginate`,
  globals: "-R|--repo=",
  groups: `pr, mr, ci, issue, repo, run, workflow, release, gist, label, search, secret, variable, auth, config, cache, alias,
    project, extension, ext, codespace, cs, org, ruleset, ssh-key, gpg-key, attestation, repo deploy-key`,
  options: {
    "*": "-R|--repo= --json=~ -q|--jq=~ --template=~ --hostname= --web",
    "pr, mr, issue, release": `--title=~ --body=~ --notes=~ --subject=~ --search=~ --label=~ --add-label=~ --remove-label=~
      --base=~ --head=~ --assignee=~ --reviewer=~ --state=~ --limit=~ --add-assignee=~ --add-reviewer=~ --milestone=~ --reason=~
      --match-head-commit=~ --body-file= --notes-file= -F= --draft --fill
      --squash --merge --rebase --auto --admin --delete-branch --approve`,
    "pr create, pr edit, pr comment, pr review, pr merge, issue create, issue edit, issue comment": "-tbBHlar=~",
    "pr close, issue close": "-c|--comment=~",
    api: `-X|--method=~ -f|--raw-field=~ -F|--field=~ -H|--header=~ -t=~ -p|--preview=~ --cache=~ --input= -i|--include
      --paginate --slurp --silent --verbose`,
    "run download, release download": "-D|--dir=/ -O|--output=> -n|--name=~ -p|--pattern=~",
    "repo clone, repo fork, gist clone": "-u|--upload-pack=$ -c|--config=% --template=! --clone",
  },
  exact: "config set",
  remote: "codespace ssh, cs ssh",
  opaque: "alias set, alias import, extension exec, ext exec",
};

export const GITHUB: Table = {
  gh: { ...CODE_HOST, rates: `mr|ci => outward runs an alias or an extension${RATES}` },
  // Unlike GitHub, GitLab hands out the secrets that it keeps for CI.
  glab: {
    ...CODE_HOST,
    version: "-v",
    rates: `variable get|list|ls|export => outward prints the secrets of CI${RATES}`,
    // Its API does so too. `%6` and `%7` start a letter in disguise.
    noLookWith: /\/(variables|triggers|secure_files|hooks|integrations|\w{0,20}tokens)\b|ciVariables|%[67]/i,
  },
};
