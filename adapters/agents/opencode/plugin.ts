// The plugin that runs inside OpenCode. OpenCode calls every export of this file, so there is only one.
import { actingCopy } from "../plugins/copies.js";
import { HookCalls } from "../plugins/hook-calls.js";
import type { PluginSettings } from "../plugins/messages.js";
import { ToolCalls } from "./calls.js";
import { OpencodeDialogs } from "./dialogs.js";
import type { OpencodeEvent, OpencodeHooks, OpencodeInstance } from "./host.js";
import { variablesToSave } from "./runs.js";
import { OpencodeSessions } from "./sessions.js";

declare const SAYSO: PluginSettings;

export async function sayso(instance: OpencodeInstance): Promise<Partial<OpencodeHooks>> {
  // A server calls this once for each of its projects.
  const settings = { ...SAYSO };
  const acting = actingCopy(instance, settings);
  if (acting !== settings) {
    // OpenCode loads the project's copy last, and its options are the ones that count.
    acting.gate = settings.gate;
    return {};
  }
  const hook = new HookCalls(settings, variablesToSave(process.env));
  const sessions = new OpencodeSessions(instance, hook, SAYSO.sockets);
  const calls = new ToolCalls(instance, hook, sessions);
  const dialogs = new OpencodeDialogs(instance.client, hook, sessions, calls);

  async function follow({ type, properties }: OpencodeEvent): Promise<void> {
    switch (type) {
      case "permission.asked":
        return dialogs.permissionAsked(properties);
      case "question.asked":
        return dialogs.questionAsked(properties);
      case "permission.replied":
      case "question.replied":
      case "question.rejected":
        return dialogs.answered(properties.requestID, properties.reply);
      case "session.status": {
        const { sessionID, status } = properties;
        if (status.type === "idle") {
          calls.endTurn(sessionID);
          dialogs.endTurn(sessionID);
        }
        return sessions.named(sessionID)?.follow(status);
      }
      case "session.error": {
        const [session, error] = [sessions.named(properties.sessionID), properties.error];
        // Esc is no failure.
        if (session && error?.name !== "MessageAbortedError") session.failure = error?.data?.message || error?.name;
        return;
      }
      case "message.part.updated": {
        const { sessionID, type, text, time, callID, state } = properties.part;
        const session = sessions.named(sessionID);
        if (session && type === "text" && time?.end && text?.trim()) session.lastWords = text;
        if (callID && state?.status === "error") await calls.after(sessionID, callID, true);
      }
    }
  }

  return {
    // Answering the probe here shows that OpenCode has taken the hooks, and not just read the file.
    async config({ mcp = {} }) {
      calls.mcpServers = Object.keys(mcp);
      await hook.answerProbe();
    },

    // Nothing is allowed by a failure here: a dialog only stays open, or has closed meanwhile.
    event: ({ event }) => void follow(event).catch(() => undefined),

    async "chat.message"(_, { message, parts }) {
      const owner = await sessions.note(message);
      if (owner.id !== message.sessionID) return;
      sessions.listenFor(owner);
      await owner.begin(parts);
    },

    // Ending the turn only here leaves the refusal in the session, where the model and the person can read it.
    async "chat.params"({ message }) {
      const owner = await sessions.note(message);
      if (owner.isStopping) await owner.interrupt();
    },

    "tool.execute.before": (call, { args }) => calls.before(call, args),
    "tool.execute.after": ({ sessionID, callID }) => calls.after(sessionID, callID),

    async dispose() {
      calls.close();
      dialogs.close();
      await sessions.close();
    },
  };
}
