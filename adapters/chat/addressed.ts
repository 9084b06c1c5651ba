/** In a group, text that neither names the bot nor replies to it is people talking, unless it starts as a command. */
export function startsAsCommand(text: string): boolean {
  return /^[\s`]*[/!]\w/.test(text);
}
