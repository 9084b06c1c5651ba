import { confirm } from "@clack/prompts";
import { ruleText } from "../../approvals/rule-changes.js";
import { formatDuration, parseDuration } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { EXIT } from "../exit.js";
import { hasTerminal } from "../foreground.js";
import { fromLedger, readWholePolicy } from "../storage/with-storage.js";
import { agentText, counted } from "../words.js";
import { editRules } from "./edit-rules.js";
import { findNeedless, type NeedlessRule, readUsage, type Usage } from "./needless.js";

export interface PruneOptions {
  unusedFor: string;
  includeWritten?: boolean;
  yes?: boolean;
  dryRun?: boolean;
}

interface RuleSurvey {
  needless: NeedlessRule[];
  /** Why no rule could be judged by its uses, if none could. */
  gap?: string;
  ledgerFailed: boolean;
}

/** Gives the exit status. */
export async function pruneRules(locations: Locations, options: PruneOptions): Promise<number> {
  const { needless, gap, ledgerFailed } = await survey(locations, options);
  const status = ledgerFailed ? EXIT.failed : 0;
  if (gap) console.error(visibleLine(`sayso: no rule counts as unused, since ${gap}`));
  if (needless.length === 0) {
    console.log("There is nothing to drop.");
    return status;
  }
  for (const { rule: listed, why } of needless) {
    const { id, agent, rule, list } = listed;
    console.log(visibleLine(`${id}  for ${agentText(agent)}: ${ruleText(rule, list)}`));
    console.log(`${" ".repeat(10)}${why}`);
  }
  if (options.dryRun || !(options.yes || (await askToDrop(needless.length)))) {
    console.log("Nothing was changed.");
    return status;
  }

  // While the question waited, a rule may have been used, or the one that covers it removed.
  const shown = new Set(needless.map(({ rule }) => rule.id));
  const current = options.yes ? needless : (await survey(locations, options)).needless;
  const remove = current.map(({ rule }) => rule.id).filter((id) => shown.has(id));
  const { removed } = await editRules(locations, { remove });
  const rest = removed.length < shown.size ? " The rest have been used or changed since they were listed." : "";
  console.log(`Dropped ${counted(removed.length, "rule")}.${rest}`);
  return status;
}

async function survey(locations: Locations, { unusedFor, includeWritten }: PruneOptions): Promise<RuleSurvey> {
  const periodMs = parseDuration(unusedFor);
  if (!periodMs) throw new SaysoError("usage", "--unused-for must be a duration with its unit, such as 30d or 8w");
  const { rules } = (await readWholePolicy(locations)).policy;
  const now = Date.now();
  let usage: Usage | undefined;
  try {
    usage = await fromLedger(locations, (ledger) => readUsage(ledger, now - periodMs));
  } catch (error) {
    const gap = `the ledger cannot be read: ${messageOf(error)}`;
    return { needless: findNeedless(rules, { includeWritten, now }), gap, ledgerFailed: true };
  }
  const gap = usage ? undefined : `there is no audit trail that reaches back ${formatDuration(periodMs)}`;
  return { needless: findNeedless(rules, { usage, includeWritten, now }), gap, ledgerFailed: false };
}

async function askToDrop(count: number): Promise<boolean> {
  if (!hasTerminal()) throw new SaysoError("usage", "nothing was changed: with no terminal to ask on, give --yes");
  return (await confirm({ message: `Drop ${counted(count, "rule")}?`, initialValue: false })) === true;
}
