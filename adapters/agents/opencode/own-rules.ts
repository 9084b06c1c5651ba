// OpenCode's own permission rules, read as it reads them. sayso never changes one.

export interface OwnRule {
  permission: string;
  pattern: string;
  action: "allow" | "ask" | "deny";
}

/** The last rule that fits wins. */
export function ruleFor(rules: readonly OwnRule[], permission: string, subject: string): OwnRule | undefined {
  return rules.findLast((rule) => fits(permission, rule.permission) && fits(subject, rule.pattern));
}

/** Whether a rule says this of the subject in particular, such as `git push *`, and not of everything. */
export function singlesOut(rule: OwnRule | undefined, action: OwnRule["action"]): boolean {
  return rule?.action === action && rule.pattern !== "*";
}

function fits(text: string, pattern: string): boolean {
  const source = pattern
    .replaceAll("\\", "/")
    .replace(/[.+^${}()|[\]]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".")
    .replace(/ \.\*$/, "( .*)?");
  return new RegExp(`^${source}$`, "s").test(text.replaceAll("\\", "/"));
}
