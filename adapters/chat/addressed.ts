/** In a group, text that neither names the bot nor replies to it is people talking, unless it starts as a command. */
export function startsAsCommand(text: string): boolean {
  return /^[\s`]*[/!]\w/.test(text);
}

/** "@bob look at this" is for a colleague, even in reply to the bot. The bot's own mention has been taken out. */
export function startsWithMention(text: string): boolean {
  return /^\s*(?:@\w+|<@[!&]?\w+(?:\|[^>]*)?>)[\s,:]/.test(text);
}
