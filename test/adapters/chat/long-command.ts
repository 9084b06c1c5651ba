/** No stretch repeats, so a part that is missing or out of order shows. */
export const commandOf = (length, tail = "") =>
  `deploy ${Array.from({ length }, (_, index) => index).join(",")}`.slice(0, length - tail.length) + tail;

/** The code and files that a reader finds in the chat, down to and including the card. */
export const readableUpTo = ({ messages }, card) =>
  messages
    .slice(0, messages.indexOf(card) + 1)
    .map(({ files, code }) => files[0]?.content ?? code[0])
    .join("");
