// The user's global settings for git, as one file without credentials.

import { spawnSync } from "node:child_process";
import { relative, resolve } from "node:path";
import { findSecrets } from "../../base/secrets.js";
import { findSystemProgram } from "../../base/system-programs.js";
import { anyOf } from "../../base/word-lists.js";
import { childOf, isWithin, lineage, parentOf } from "../../paths/disk.js";
import { statOf } from "../files/look.js";
import { withoutCredentials } from "./formats.js";
import { type Copies, unreadable } from "./settings.js";
import type { Survey } from "./survey.js";

/** Where a confined command finds the files that its copy names. */
const PARTS = "/run/sayso-git";
const MAX_FILES = 50;
const HARMLESS = anyOf(`
  (alias|author|committer|safe|filter|gpg|tag|merge|rebase|pull|push|fetch|diff|log|pretty|color|column|advice|status)\\..+
  (branch|rerere|apply|am|grep|blame|stash|checkout|submodule|protocol|feature|index|pack|gc|i18n|trailer|help)\\..+
  user\\.(name|email|signingkey|useconfigonly) init\\.default\\w+ commit\\.(gpgsign|verbose|cleanup) http\\.sslcainfo
  core\\.(autocrlf|eol|safecrlf|filemode|ignorecase|symlinks|quotepath|whitespace|abbrev|commentchar|editor|pager|hookspath)
  lfs\\.(fetch\\w+|concurrenttransfers) url\\.(https?:|file:|/).*\\.insteadof`);
/** The settings that name a file of plain text, and what such a file is called. */
const TEXT_FILES: Partial<Record<string, RegExp>> = {
  "core.excludesfile": /(ignore|exclude)[^/]*$/,
  "core.attributesfile": /attributes[^/]*$/,
  "commit.template": /(message|msg|template)[^/]*$/,
};

export const isHarmlessToGit = (key: string, value: string): boolean =>
  HARMLESS.test(key) &&
  withoutCredentials(key) === key &&
  !/:\/\/[^/\s]*@/.test(value) &&
  findSecrets(value).length === 0;

function entry(key: string, value: string): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
  return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
}

/** Undefined if git cannot read the text. */
function parse(input: string): string[][] | undefined {
  const args = ["config", "--no-includes", "--file", "-", "--list", "-z"];
  const { status, stdout } = spawnSync(findSystemProgram("git") ?? "/usr/bin/git", args, { input, cwd: "/", env: {} });
  return status === 0 ? (String(stdout).match(/[^\0]+/g) ?? []).map((one) => one.split(/\n(.*)/s, 2)) : undefined;
}

/** Git fails on a hidden file that it tries to add, so it is told to ignore each one. */
function ignoreLines({ closed, setting }: Survey): string {
  const inProjects = closed.filter((path) => setting.profile.projects.some((tree) => isWithin(path, tree)));
  const names = inProjects.flatMap((path) => {
    const tree = lineage(parentOf(path)).find((one) => setting.profile.projects.includes(one) || statOf(`${one}/.git`));
    return tree ? relative(tree, path) : [];
  });
  return names.map((name) => `\n/${name.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`).join("");
}

export function copyGitConfig(survey: Survey, { texts, values }: Copies): void {
  let count = 0;
  const part = (content: string): string => {
    const path = `${PARTS}/${texts.size}`;
    texts.set(path, content);
    return path;
  };
  const fileEntry = (key: string, path: string | undefined): string => {
    const content = ((path && survey.read(path)) ?? "") + (key === "core.excludesfile" ? ignoreLines(survey) : "");
    return content ? entry(key, part(`${content}\n`)) : "";
  };
  const copy = (file: string | undefined): string => {
    const text = file && ++count <= MAX_FILES ? survey.read(file) : undefined;
    if (!file || !text) return "";
    const copied = parse(text)?.map(([key = "", value = "true"]) => {
      const included = (): string => copy(survey.expand(value) ?? resolve(parentOf(file), value));
      if (key === "include.path") return included();
      if (/^includeif\..*\.path$/.test(key) && withoutCredentials(key) === key) {
        return entry(
          key.replace(/(?<=gitdir(\/i)?:)\.(?=\/)/, () => parentOf(file)),
          part(included()),
        );
      }
      const looksRight = TEXT_FILES[key];
      if (looksRight) return fileEntry(key, survey.named(value, file, looksRight));
      if (!isHarmlessToGit(key, value)) return "";
      values.set(`git.${key}`, { value, file });
      return entry(key, value);
    });
    return copied?.join("") ?? unreadable(file);
  };
  const main = childOf(survey.setting.home, ".gitconfig");
  const given = survey.variable("GIT_CONFIG_GLOBAL");
  const content = [
    fileEntry("core.excludesfile", survey.expand("$XDG_CONFIG_HOME/git/ignore")),
    fileEntry("core.attributesfile", survey.expand("$XDG_CONFIG_HOME/git/attributes")),
    ...(given ? [given] : ["$XDG_CONFIG_HOME/git/config", main]).map((spelling) => copy(survey.expand(spelling))),
  ].join("");
  if (content) texts.set(main, content);
}
