// Leaves each verdict where prefix.sh finds it. That gets no id of the call, only its session, directory and text.
import { wrapperWords } from "../../../src/client/wrapper.js";
import { callFilesOf, type Handover, newCallFile, removeCallFile, saveCallFile } from "../hook/handover.js";
import { settingsText } from "../hook/settings-text.js";

/** With `isRepeat`, an earlier hook of the same call has left a verdict already. */
export function leaveVerdict(handover: Handover, isRepeat: boolean): void {
  const { stateDir, request, ticket } = handover;
  // Claude Code's quoting of such a command can also be the end of its quoting of another.
  if (request.command.startsWith(`"'`)) throw new Error(`a command cannot begin with "'`);
  const [, , wrapper, node] = wrapperWords("");
  // The fields are the directory, the command and, for one that is confined, the wrapper, Node and the ticket.
  const call = `${request.cwd}\0${request.command}\0`;
  const verdict = `${call}${ticket ? [wrapper, node, JSON.stringify(ticket)].join("\0") : "\0\0"}\0`;
  try {
    const earlier = callFilesOf(stateDir, request.session).map((file) => ({ file, text: settingsText(file) }));
    if (!isRepeat || !earlier.some(({ text }) => text === verdict)) {
      saveCallFile(handover, newCallFile(handover), verdict);
    }
    // A call that was refused at the keyboard has left its verdict behind, which must not serve this one.
    for (const { file, text } of earlier) if (text !== verdict && text.startsWith(call)) removeCallFile(file);
  } catch (error) {
    // A command with no verdict is confined, or runs as it is on a machine that has never confined.
    if (ticket) throw error;
  }
}
