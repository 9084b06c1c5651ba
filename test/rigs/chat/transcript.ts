export interface RigButton {
  label: string;
  data: string;
  disabled?: boolean;
}

/** A message of the bot's, as a reader sees it. The object stays the same across edits. */
export interface RigMessage {
  id: string | number;
  chatId: string | number;
  threadId?: string | number;
  /** The message that it replies to, or whose thread it is in. */
  under?: string | number;
  /** It is in a thread alone, which shows nothing in the chat and notifies only those who follow it. */
  hidden?: boolean;
  text: string;
  code: string[];
  prose: string;
  buttons: RigButton[];
  files: { name: string; content: string }[];
  mentions: string[];
  unfurls: string[];
  ephemeralTo: string | number | null;
  edits: number;
  history: { text: string; buttons: RigButton[]; raw: object }[];
  deleted: boolean;
  /** What the bot sent. */
  raw: object;
}

export interface Ack {
  id: string;
  kind: "click" | "command" | "event";
  userId: string | number;
  delivered: true;
  acked: boolean;
  at: number;
  ms?: number;
  late?: boolean;
  toast?: string;
}

/** What the bot has shown, and which events it has acknowledged. */
export function createTranscript() {
  const messages: RigMessage[] = [];
  const acks: Ack[] = [];
  const awaited = new Map<string, { entry: Ack; finish: () => void; deadlineMs: number }>();

  return {
    messages,
    acks,

    add(fields): RigMessage {
      const message = { files: [], history: [], edits: 0, deleted: false, ephemeralTo: null, ...fields };
      messages.push(message);
      return message;
    },

    edit(message: RigMessage, fields): RigMessage {
      message.history.push({ text: message.text, buttons: message.buttons, raw: message.raw });
      message.edits++;
      return Object.assign(message, fields);
    },

    /** Resolves when the bot acks, or with `acked: false` at the deadline. */
    expectAck(id: string, kind: Ack["kind"], userId, deadlineMs: number): Promise<Ack> {
      const entry: Ack = { id, kind, userId, delivered: true, acked: false, at: Date.now() };
      acks.push(entry);
      return new Promise((resolve) => {
        const timer = setTimeout(() => resolve(Object.assign(entry, { late: true })), deadlineMs);
        const finish = () => {
          clearTimeout(timer);
          resolve(entry);
        };
        awaited.set(id, { entry, finish, deadlineMs });
      });
    },

    /** False for an ack that is unknown, late or repeated. */
    ack(id: string, details: object): boolean {
      const waiter = awaited.get(id);
      if (!waiter || waiter.entry.late || waiter.entry.acked) return false;
      Object.assign(waiter.entry, { acked: true, ms: Date.now() - waiter.entry.at }, details);
      waiter.finish();
      return true;
    },

    /** As if this much time had passed, for the acks that are awaited. */
    skip(ms: number) {
      for (const { entry, finish, deadlineMs } of awaited.values()) {
        if (entry.acked) continue;
        entry.at -= ms;
        if (Date.now() - entry.at < deadlineMs) continue;
        entry.late = true;
        finish();
      }
    },

    stopWaiting() {
      for (const { finish } of awaited.values()) finish();
    },

    /** Messages that still have a button to press. */
    cards: () => messages.filter((message) => !message.deleted && message.buttons.some((button) => !button.disabled)),

    /** What only this user was shown: toasts and ephemeral messages. */
    privateTo: (user) => [
      ...acks.filter((ack) => ack.toast && String(ack.userId) === String(user)).map((ack) => ack.toast),
      ...messages.filter((m) => m.text && String(m.ephemeralTo) === String(user)).map((m) => m.text),
    ],
  };
}

export type Transcript = ReturnType<typeof createTranscript>;

/** By label, data, index or RegExp; or a button kept from before an edit, as a stale client would have. */
export function findButton(message: RigMessage, wanted: string | number | RegExp | RigButton): RigButton {
  const { buttons } = message;
  let found;
  if (typeof wanted === "number") found = buttons[wanted];
  else if (typeof wanted === "string") found = buttons.find(({ label, data }) => label === wanted || data === wanted);
  else if (wanted instanceof RegExp) found = buttons.find(({ label }) => wanted.test(label));
  else found = wanted;
  if (!found || found.disabled) throw new Error(`no live button ${wanted} among ${JSON.stringify(buttons)}`);
  return found;
}
