import { setTimeout as sleep } from "node:timers/promises";
import { localOperator } from "../../src/approvals/operator.js";
import { ruleId } from "../../src/policy/rule.js";
import {
  approversOf,
  type Copy,
  cardPosts,
  copiesIn,
  isOpen,
  LANDED,
  personOf,
  type Rig,
  VOTING_AGENT,
  versionsOf,
} from "./chats.js";
import type { Dice } from "./dice.js";
import type { Editor } from "./editor.js";
import { GroupApprovers } from "./groups.js";
import type { Choice } from "./journal.js";
import type { Stage } from "./stage.js";

const WORDS = { "allow-once": "once", "allow-always": "always", deny: "deny" };
const CHOICES: Choice[] = ["allow-once", "allow-once", "allow-always", "allow-always", "deny"];
/** A denial comes only after a vote, which must then be kept all the same. */
const LATER_VOTES: Choice[] = ["allow-once", "allow-once", "allow-once", "deny"];

/** Presses the button as the card first showed it, as a phone that has missed an edit would. */
export function press({ rig, message, id }: Copy, choice: Choice | "more" | "undo", user) {
  const data = `${id}:${WORDS[choice] ?? choice}`;
  const button = versionsOf(message).flatMap(({ buttons }) => buttons.filter((each) => each.data === data))[0];
  if (button) void rig.click(message, button, user);
}

/** Tries the widest approval that the card offered. */
export function pressWidest(copy: Copy, user) {
  const canGrant = versionsOf(copy.message)[0].buttons.some(({ data }) => data === `${copy.id}:always`);
  press(copy, canGrant ? "allow-always" : "allow-once", user);
}

function type({ rig, message }: Copy, words: string, user) {
  const group = rig.platform === "telegram" && Number(message.chatId) < 0;
  void rig.say(`/approve${group ? `@${rig.username}` : ""} ${words}`, user, message.chatId);
}

/** Keeps some copies that sayso does not know for the checks to press. Discord drops the repeat, so it has no other. */
function withoutStrays(copies: Copy[], rigs: Rig[]) {
  const posts = rigs.filter(({ platform }) => platform !== "discord").flatMap(cardPosts);
  const strays = posts
    .filter(({ status }) => status === LANDED)
    .map(({ request, chat }) => copies.find(({ id, message }) => id === request && String(message.chatId) === chat));
  return copies.filter((copy) => !strays.includes(copy));
}

/** People who answer what they see in the chats: twice, at once and against each other. */
export class Approvers {
  private readonly nextTryAt = new Map<string, number>();
  private readonly grantsSeen = new Set<string>();
  private readonly running: Promise<unknown>[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly editor: Editor,
    private readonly dice: Dice,
  ) {}

  async keepAnswering(isDone: () => boolean) {
    const { stage, dice } = this;
    const groups = new GroupApprovers(stage, dice.for("groups"));
    for (; !isDone() && stage.phase !== "over"; await sleep(200)) {
      groups.answerWhatIsOpen();
      const copies = withoutStrays(copiesIn(stage.rigs), stage.rigs);
      for (const id of new Set(copies.filter(isOpen).map((copy) => copy.id))) {
        const own = copies.filter((copy) => copy.id === id);
        // Some are left to expire, or answered just as they do.
        const slow = stage.journal.jobs.get(own[0].job).agent === "hasty";
        if (!this.nextTryAt.has(id)) this.nextTryAt.set(id, Date.now() + dice.between(0, slow ? 8000 : 1500));
        if (Date.now() < this.nextTryAt.get(id)) continue;
        // An open copy beside a settled one is out of date, and is left for the checks.
        this.nextTryAt.set(id, Number.POSITIVE_INFINITY);
        const tryAgainSoon = () => this.nextTryAt.set(id, Date.now() + dice.between(2000, 4000));
        if (own.every(isOpen)) this.keep(this.answer(own).then(tryAgainSoon));
      }
      if (stage.phase === "working") for (const copy of copies) this.noticeGrant(copy);
    }
    await Promise.all(this.running);
  }

  private async answer(copies: Copy[]) {
    const { stage, dice } = this;
    const first = dice.pick(copies);
    if (stage.journal.sent.some(({ id }) => id === first.id)) {
      const lookUps = stage.daemons.map((daemon) => daemon.call("operator", "GET", `/v1/requests/${first.id}`));
      const request = await Promise.any(lookUps).catch(() => undefined);
      if (request?.status !== "pending") return;
    }
    if (dice.oneIn(4)) {
      stage.journal.count("presses by a stranger");
      pressWidest(first, first.rig.users.mallory);
    }
    if (dice.oneIn(8)) press(first, "more", approversOf(first)[0]);
    const racing = dice.oneIn(3) ? [dice.pick(copies)] : [];
    await Promise.all([first, ...racing].map((copy) => this.decide(copy)));
  }

  private async decide(copy: Copy) {
    const { stage, dice } = this;
    const { journal } = stage;
    const { id, job } = copy;
    const { agent } = journal.jobs.get(job);
    const isVote = agent === VOTING_AGENT;
    const willing = journal.sent.filter((sent) => sent.job === job && sent.choice !== "deny");
    let choice: Choice = stage.wantsGrant ? "allow-always" : dice.pick(CHOICES);
    if (isVote) choice = willing.length > 1 ? dice.pick(LATER_VOTES) : "allow-once";
    // On a request that has just expired, "always" would be a grant for next time, which settles nothing.
    if (agent === "hasty" && choice === "allow-always") choice = "allow-once";
    const how = dice.pick(["press", "press", "press", "press", "type", "type", "cli"]);
    const approved = new Set(willing.map(({ person }) => person)).size >= (isVote ? 2 : 1);
    journal.demand(approved || stage.runs(job).length === 0, `${job} ran before it had been approved`);
    const user = dice.pick(approversOf(copy));
    const [via, person] =
      how === "cli" ? ["operator", localOperator("").name] : [copy.rig.platform, personOf(copy.rig, user)];
    journal.sent.push({ id, job, choice, via, person });
    if (how === "press") press(copy, choice, user);
    else if (how === "type") type(copy, `${id} ${WORDS[choice]}`, user);
    else await this.approveByCli(id, choice);
  }

  private async approveByCli(id: string, choice: Choice) {
    const { journal, daemons } = this.stage;
    // It is as likely to reach a standby, or a daemon that has been deposed.
    const { status, stdout } = await this.dice.pick(daemons).machine.sayso(["approve", id, WORDS[choice]]).done;
    journal.demand(!stdout.includes("your vote is counted"), `${id} counted a vote from the CLI`);
    if (status === 0 && !stdout.includes("still pending")) journal.approvedByCli.push({ id, choice });
  }

  private noticeGrant(copy: Copy) {
    if (!copy.message.buttons.some(({ label }) => label === "Undo") || this.grantsSeen.has(copy.id)) return;
    this.grantsSeen.add(copy.id);
    if (this.dice.oneIn(3)) this.keep(this.revoke(copy));
  }

  /** A failure that nobody awaits yet must not end the whole process. */
  private keep(work: Promise<unknown>) {
    work.catch(() => {});
    this.running.push(work);
  }

  private async revoke(copy: Copy) {
    const { stage, dice } = this;
    const rulesFor = await stage.readRules();
    const grant = rulesFor(copy.job).find(({ rule }) => rule.request === copy.id);
    if (!grant || stage.phase !== "working") return;
    const target = { name: copy.job, ruleId: ruleId(grant.agent, "allowlist", grant.rule), request: copy.id };
    const how = dice.pick(["undo", "type", "cli"]);
    if (how === "cli") return this.editor.revoke(target).saved;
    stage.journal.revoking.add(copy.job);
    stage.journal.revocations.push(target);
    if (how === "undo") press(copy, "undo", approversOf(copy)[0]);
    else type(copy, `revoke ${target.ruleId}`, approversOf(copy)[0]);
  }
}
