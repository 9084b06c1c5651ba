// The latest step of each session. Every post passes through here, so it is kept only in memory, and masked when read.

import { MINUTE } from "../base/duration.js";
import { maskText } from "../base/secrets.js";
import { clip } from "../base/visible.js";
import type { Subject } from "../model/assessment.js";
import { poolOf } from "../model/ci-run.js";
import { type SessionName, sessionKey } from "../model/session.js";
import type { Action } from "../protocol/posts.js";
import { maskSecrets } from "../shell/secrets/mask.js";

const MAX_SESSIONS_ON_MACHINE = 500;
/** Far more is kept than is shown, since a cut could leave half a secret that no longer looks like one. */
const KEPT_CHARS = 2000;
const SHOWN_CHARS = 200;
/** Steps that are further apart than this belong to two stretches of work. */
const STRETCH_GAP_MS = MINUTE;

export interface LatestStep extends SessionName {
  cwd: string;
  text: string;
  at: number;
  /** When the stretch of work that it belongs to began. */
  stretchBegan: number;
}

function actionText(action: Action): string {
  if ("path" in action) return `${action.type} ${action.path}`;
  if (action.type === "patch") return `edit ${/^\*\*\* \w+ File: (.*)/m.exec(action.patch)?.[1] ?? "files"}`;
  if (action.type === "fetch") return `fetch ${action.urls[0] ?? ""}`;
  if (action.type === "search") return `search ${action.query}`;
  if (action.type === "tool") return `the tool ${action.name}`;
  return `a ${action.type}`;
}

export class Activity {
  /** By machine and then by session, the latest last. */
  private readonly steps = new Map<string | undefined, Map<string, LatestStep>>();

  note(subject: Subject, at: number): void {
    // A connection is made by a command, which may be a server that was left running.
    if (subject.action?.type === "connect") return;
    const { machine, agent, session = "", cwd } = subject;
    const key = sessionKey(subject);
    const ofMachine = this.steps.get(poolOf(machine)) ?? new Map<string, LatestStep>();
    const before = ofMachine.get(key);
    const whole = subject.action ? actionText(subject.action) : subject.command;
    // A slice would keep the whole of a long text in memory, and a copy does not.
    const text = subject.action || whole.length > KEPT_CHARS ? structuredClone(whole.slice(0, KEPT_CHARS)) : whole;
    const stretchBegan = before && at - before.at < STRETCH_GAP_MS ? before.stretchBegan : at;
    ofMachine.delete(key);
    this.steps.set(poolOf(machine), ofMachine.set(key, { machine, agent, session, cwd, text, at, stretchBegan }));
    if (ofMachine.size > MAX_SESSIONS_ON_MACHINE) ofMachine.delete(ofMachine.keys().next().value ?? "");
  }

  /** Its text is not masked. */
  of(name: SessionName): LatestStep | undefined {
    return this.steps.get(poolOf(name.machine))?.get(sessionKey(name));
  }

  /** Their texts are not masked. */
  all(): LatestStep[] {
    return [...this.steps.values()].flatMap((ofMachine) => [...ofMachine.values()]);
  }
}

export const shownStep = ({ text, at }: LatestStep): { command: string; at: number } => ({
  command: clip(maskText(maskSecrets(text)), SHOWN_CHARS),
  at,
});
