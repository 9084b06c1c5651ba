// Phrases, as the spans of a card.
import { visibleLine } from "../base/visible.js";
import { literal, type Span } from "../model/message.js";
import type { Phrase } from "../model/phrase.js";
import type { Request } from "../model/request.js";
import { shortPath } from "./origin.js";

export function phraseSpans(phrase: Phrase): Span[] {
  return phrase.map((part) => (part.literal ? literal(part.text) : { text: visibleLine(part.text) }));
}

/** For a phrase whose paths are all absolute. Among relative ones, `~` could be a directory of that name. */
export function spansWithShortPaths(phrase: Phrase, request: Request): Span[] {
  return phraseSpans(phrase.map((part) => (part.literal ? { ...part, text: shortPath(part.text, request) } : part)));
}
