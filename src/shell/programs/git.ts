import type { Table } from "../rating/program.js";
import { finishGit } from "./git-calls.js";

/** Settings that name no command, file or address. */
const HARMLESS_SETTING = new RegExp(
  `^(-c=)?((${[
    "user\\.(name|email)",
    "(color|advice|column|status|blame)\\.[\\w.]+",
    "core\\.(quotepath|autocrlf|eol|safecrlf|filemode|ignorecase|longpaths|abbrev|whitespace|commentchar)",
    "(commit|tag)\\.gpgsign",
    "init\\.defaultbranch",
    "pull\\.(rebase|ff)",
    "rebase\\.(autostash|autosquash)",
    "merge\\.(conflictstyle|ff)",
    "diff\\.(renames|renamelimit|noprefix|mnemonicprefix|algorithm|context)",
    "log\\.(date|decorate|showsignature)",
    "gc\\.auto",
  ].join("|")})=.*|(core\\.pager|pager\\.\\w+)=(cat|false|)|(core|sequence)\\.editor=(true|:)|core\\.fsmonitor=false)$`,
  "i",
);

const RATES = `
  help -w|--web => outward opens its help in a browser
  var -l => outward prints git's settings, credentials included
  ., help, version => look shows its help
  status => look shows what has changed
  diff|diff-tree|diff-index|diff-files|range-diff => look shows differences
  log|show|shortlog|whatchanged|blame|annotate|rev-list|cherry|show-branch|describe|name-rev => look reads the history
  grep => look searches files
  ls-files|ls-tree|cat-file|rev-parse|merge-base|merge-tree|for-each-ref|show-ref|check-ignore|check-attr|
    check-ref-format|check-mailmap|count-objects|verify-commit|verify-tag|verify-pack|patch-id|var|
    stripspace => look reads the repository
  ls-remote => look lists the branches of a remote

  add => work stages changes
  commit => work commits
  rm -n|--dry-run, mv -n|--dry-run => look shows what it would do
  rm --cached => work stops tracking {}
  rm -f|--force => destroy removes {}, uncommitted changes included
  rm => work removes {}
  mv -f|--force => destroy moves a file over another
  mv => work moves files
  clean -n|--dry-run => look lists the untracked files that it would delete
  clean => destroy deletes untracked files
  reset --hard|--merge => destroy discards uncommitted changes
  reset => work unstages changes or moves the branch
  restore -W|--worktree => destroy discards uncommitted changes[ to {}]
  restore -S|--staged => work unstages {}
  restore => destroy discards uncommitted changes[ to {}]
  checkout|switch -f|--force|--discard-changes => destroy discards uncommitted changes
  checkout -p|--patch|--ours|--theirs|-2|-3|--pathspec-from-file|--conflict => destroy discards uncommitted changes
  checkout -B, switch -C|--force-create => destroy makes a branch, replacing any of that name
  checkout -b|--orphan, switch -c|--create|--orphan => work makes a branch and switches to it
  checkout * * => destroy discards uncommitted changes
  checkout|switch => work switches[ to {1}]

  branch -D, branch -d|--delete -f|--force => destroy deletes the branch {}
  branch -M|-C|-f|--force => destroy replaces a branch
  branch -d|--delete => work deletes the merged branch {}
  branch -m|--move|-c|--copy => work renames or copies a branch
  branch -u|--set-upstream-to|--unset-upstream|--edit-description => work changes a branch's settings
  branch -l|--list|-a|--all|-r|--remotes|--contains|--no-contains|--merged|--no-merged|--points-at => look lists branches
  branch * => work makes the branch {1}
  branch => look lists branches
  tag -d|--delete => destroy deletes the tag {}
  tag -f|--force => destroy replaces the tag {1}
  tag -l|--list|-n|-v|--verify|--contains|--no-contains|--merged|--no-merged|--points-at => look lists tags
  tag * => work makes the tag {1}
  tag => look lists tags
  stash list|show => look shows stashed changes
  stash drop => destroy deletes a stash
  stash clear => destroy deletes all stashes
  stash pop|apply|branch => work brings back stashed changes
  stash => work stashes changes

  merge => work merges[ {}]
  rebase => work rebases[ onto {1}]
  cherry-pick|revert|am => work applies commits
  apply --apply => work applies a patch
  apply --check|--stat|--numstat|--summary => look checks a patch
  apply => work applies a patch
  bisect log => look shows the search for a commit
  bisect => work searches for a commit
  init => work makes a repository
  format-patch --stdout => look prints patches
  format-patch|bugreport|diagnose|merge-file|mergetool|difftool|rerere|sparse-checkout|update-index|write-tree|commit-tree|
    mktree|pack-refs|commit-graph => work changes the repository's files
  archive --remote => outward downloads an archive
  archive|fast-export => look exports the repository
  hash-object -w, fsck --lost-found => work writes to the repository
  hash-object|fsck => look reads the repository
  bundle verify|list-heads => look reads a bundle
  bundle => work makes or unpacks a bundle
  notes remove|prune, notes -f|--force => destroy deletes notes
  notes list|show, notes . => look shows notes
  notes => work changes notes

  worktree list => look lists worktrees
  worktree remove -f|--force => destroy deletes the worktree {}, uncommitted changes included
  worktree add -B => destroy makes a branch, replacing any of that name
  worktree remove => work removes the clean worktree {}
  worktree add => work adds the worktree {1}
  worktree move|prune|lock|unlock|repair => work tidies worktrees
  submodule -f|--force => destroy discards changes in submodules
  submodule add|set-url, submodule update --remote => outward brings in another repository's code
  submodule status|summary, submodule . => look lists submodules
  submodule init|update|sync|deinit|set-branch|absorbgitdirs => work updates submodules

  reflog expire|delete|drop => destroy deletes the record of earlier commits
  reflog write => work adds to the record of earlier commits
  reflog => look reads the history
  update-ref -d => destroy deletes {1}
  update-ref => destroy overwrites[ {1}]
  symbolic-ref -d|--delete => destroy deletes {1}
  symbolic-ref * * => work points {1} elsewhere
  symbolic-ref => look reads the repository
  prune -n|--dry-run => look shows what it would do
  prune, gc --prune, repack -d => destroy deletes commits that no branch holds
  gc|repack, maintenance run => work compacts the repository
  filter-branch|filter-repo|replace|fast-import => destroy rewrites the history
  read-tree -u|--reset, checkout-index -f|--force => destroy discards uncommitted changes
  read-tree|checkout-index => work changes the repository's files

  config ... *token*|*pass|*password*|*secret*|*extraheader*,
    config ... http*|^http* --get-regexp|--get-urlmatch|--regexp => outward reads or sets a credential
  config -e|--edit, config edit => outward edits git's settings
  config --get|--get-all|--get-regexp|--get-urlmatch|-l|--list, config get|list => look reads git's settings
  config --global|--system --unset|--unset-all|--remove-section|--rename-section,
    config * * --global|--system => outward@global changes git's settings for every repository
  config --unset|--unset-all|--remove-section|--rename-section, config * * => work changes the repository's settings
  config => look reads git's settings
  credential|credential-store|credential-cache|credential-osxkeychain => outward reads or stores a credential

  remote add => outward adds the remote {1}
  remote set-url|rename|remove|rm => outward changes where the remote {1} leads
  remote prune|update|set-head|set-branches => work updates what it knows of remotes
  remote show|get-url, remote . => look lists remotes
  fetch -P|--prune-tags => destroy deletes the tags that the remote lacks
  fetch --stdin => destroy may overwrite the branches that its input names
  fetch ... tag -f|--force => destroy replaces a tag
  fetch --set-upstream => work fetches, and changes the branch's upstream
  fetch .|..|./*|../*|/* ... *:* => work copies branches from a directory
  fetch => look fetches[ from {1}]
  pull => work pulls[ from {1}]
  clone => outward clones {1}
  push -n|--dry-run => work runs its hook, and shows what it would push
  push -f|--force|--force-with-lease|--mirror => destroy force-pushes
  push -d|--delete|--prune => destroy deletes branches or tags
  push => outward pushes
  send-pack => destroy overwrites branches of another repository
  send-email|imap-send => outward sends email
  lfs ls-files|status|env|version => look lists large files
  lfs pull|fetch|checkout|track|untrack => work updates large files
  lfs prune|migrate => destroy deletes or rewrites large files
  lfs|subtree push => outward pushes`;

const COMMIT_TEXT = "-m|--message=~ -F|--file=";

export const GIT: Table = {
  git: {
    kind: "tool",
    version: "-v",
    rates: RATES,
    finish: finishGit,
    free: "push|pull|fetch|add|commit|checkout|switch|branch|merge|rebase|cherry-pick|stash|reset|restore|rm|mv|tag|apply|worktree",
    mild: "-u --set-upstream -q -v --progress --porcelain --atomic -P -C -m -A -a -b",
    leads: "lfs, subtree",
    globals: `-C=^ -P|--no-pager --no-optional-locks --literal-pathspecs --no-replace-objects -c=% --config-env=!
      --git-dir=! --work-tree=!`,
    harmless: HARMLESS_SETTING,
    groups:
      "stash, remote, worktree, submodule, bisect, notes, reflog, lfs, sparse-checkout, bundle, maintenance, hook",
    options: {
      [`log, show, diff, whatchanged, shortlog, blame, annotate, rev-list, reflog, stash, range-diff, diff-tree, diff-index,
        diff-files, format-patch`]: `--output=> --oneline --stat --cached --staged --name-only --name-status --numstat
        --shortstat --check --quiet --no-color --no-ext-diff --no-merges --all --graph --reverse --follow --decorate -pw`,
      "log, show, rev-list": "--grep=~ --author=~ --since=~ --until=~ -SG=~",
      "format-patch, bugreport, diagnose": "-o|--output-directory=/",
      archive: "-o|--output=> --exec=$",
      commit: `${COMMIT_TEXT} --author=~ --date=~ --trailer=~ -aqsnv --all --amend --no-edit --no-verify --allow-empty
        --quiet --signoff --no-gpg-sign`,
      "merge, notes, stash": `${COMMIT_TEXT} -qu --no-ff --ff-only --no-edit --squash --include-untracked`,
      tag: `${COMMIT_TEXT} -asdflv -n=? -u= --sort= --format=~`,
      branch: `-arvqldDfmMcC --all --remotes --list --delete --force --verbose --show-current --no-color --sort= --format=~
        -u|--set-upstream-to=`,
      checkout: "-bB=~ --orphan=~ -qfpt --quiet --detach --track --no-track",
      switch: "-c|--create=~ -C|--force-create=~ --orphan=~ -qfdt --quiet --detach --track --no-track",
      restore: "-s|--source= -SWqp --staged --worktree --quiet",
      clean: "-e|--exclude=~ -dfnqxXi --force --dry-run",
      "rm, mv": "-rfnqkv --cached --force --quiet",
      worktree: "-bB=~ -fq --force --detach",
      "fetch, pull, ls-remote, fetch-pack": `--upload-pack=$ --exec=$ -qvpfth --quiet --verbose --prune --force --all --tags
        --no-tags --heads --refs --symref --exit-code --rebase --no-rebase --ff-only --no-edit --autostash --unshallow --depth=`,
      "push, send-pack": `--receive-pack=$ --exec=$ -ufdnqv --set-upstream --force --force-with-lease --force-if-includes
        --delete --dry-run --quiet --verbose --no-verify --tags --follow-tags --atomic --porcelain --progress --all --mirror
        -o|--push-option=~ --repo=`,
      clone: `-u|--upload-pack=$ -c|--config=% --template=! --separate-git-dir=/ -b|--branch= --depth= -q --quiet --bare
        --single-branch --no-checkout --no-tags --sparse --recursive --recurse-submodules`,
      init: "--template=! --separate-git-dir=/",
      rebase: "-x|--exec=$",
      grep: "-O|--open-files-in-pager! -e=~ -nilEFw",
      apply: "--unsafe-paths! --build-fake-ancestor=>",
      "checkout-index": "--prefix=/",
      "fast-export, fast-import": "--export-marks=>",
      "read-tree": "--index-output=>",
      config: `-f|--file=> -e|--edit! --global --system --local --worktree --show-origin --show-scope --bool --get --get-all
        --get-regexp -l|--list`,
    },
    settings: "config",
    exact: "config, clone, init, worktree add, worktree move, bundle create, merge-file",
    opaque: `submodule foreach, bisect run, filter-branch, filter-repo, difftool, mergetool, for-each-repo, hook run,
      send-email, instaweb, daemon, web--browse, merge-index, remote-ext`,
  },
};
