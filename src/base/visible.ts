// Controls, bidi and zero-width characters, spaces that pass for a plain one, lone surrogates, and the three combining
// marks that a platform drops.
const HIDDEN = /(?![ \n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|\u030a|\u0333|\u033f/gu;

const SYMBOLS: Record<string, string> = { "\t": "⇥", "\r": "␍" };

/** Text with everything that a screen would hide or obey written out. Newlines stay. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (character) => {
    const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    return SYMBOLS[character] ?? `⟨U+${hex}⟩`;
  });
}

/** The same on one line, so that it cannot pose as a line of the card. */
export function visibleLine(text: string): string {
  return visible(text).replaceAll("\n", "⏎");
}

/** At most `max` characters, with a mark where the rest was. */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
