// Draws what a loopback Telegram was sent, laid out as on a phone. The README's picture is made this way.
import { chromium } from "playwright-core";
import which from "which";
import type { RigMessage } from "../rigs/chat/transcript.js";

const STYLE = `
  body { margin: 0; display: flex; gap: 24px; width: max-content; padding: 8px; font: 14px/1.35 Roboto, sans-serif; color: #111 }
  figure { margin: 0; width: 350px }
  figcaption { padding: 10px; text-align: center; font-size: 17px; color: #7d8590 }
  section { height: 436px; overflow: hidden; padding: 10px; border: 7px solid #22262b; border-radius: 30px; background: #cfdde6;
    display: flex; flex-direction: column; justify-content: flex-end; gap: 8px }
  article { max-width: 95%; flex: none }
  article.own { align-self: flex-end }
  .text { padding: 7px 10px; border-radius: 12px; background: #fff; white-space: pre-wrap; overflow-wrap: anywhere }
  .own .text { background: #dff7c8 }
  .bold { font-weight: 700 } .italic { font-style: italic } .url, .text_link { color: #2275b8 }
  .code, .pre { font: 12.5px "DejaVu Sans Mono", monospace; color: #23527c }
  .pre { display: inline-block; box-sizing: border-box; width: 100%; padding: 4px 8px; border-radius: 6px; background: #eaf2f9 }
  .row { display: flex; gap: 3px; margin-top: 3px }
  .row span { flex: 1; padding: 8px 4px; border-radius: 8px; background: #54718a; color: #fff; text-align: center; font-weight: 500 }`;

/** The chat at one moment. Text stands for a message of the person's. */
export type Moment = { caption: string; messages: (RigMessage["raw"] | string)[] };

/** `names` replaces the test's own directory and machine with shorter ones. */
export async function drawPhones(file: string, moments: Moment[], names: Record<string, string>) {
  const html = (text: string) =>
    Object.entries({ ...names, "&": "&amp;", "<": "&lt;" }).reduce((all, pair) => all.replaceAll(...pair), text);

  function bubble(message) {
    if (typeof message === "string") return `<article class="own"><div class="text">${html(message)}</div></article>`;
    const { text, entities = [], reply_markup } = message;
    let [body, at] = ["", 0];
    for (const { type, offset, length } of entities.toSorted((one, other) => one.offset - other.offset)) {
      if (offset < at) continue;
      body += `${html(text.slice(at, offset))}<span class="${type}">${html(text.slice(offset, offset + length))}</span>`;
      at = offset + length;
    }
    const row = (buttons) =>
      `<div class="row">${buttons.map((one) => `<span>${html(one.text)}</span>`).join("")}</div>`;
    const rows = reply_markup?.inline_keyboard.map(row).join("") ?? "";
    return `<article><div class="text">${body}${html(text.slice(at))}</div>${rows}</article>`;
  }

  const phones = moments.map(
    ({ caption, messages }) =>
      `<figure><section>${messages.map(bubble).join("")}</section><figcaption>${html(caption)}</figcaption></figure>`,
  );
  const browser = await chromium.launch({ executablePath: await which("chromium") });
  try {
    const page = await browser.newPage({ deviceScaleFactor: 1.5 });
    await page.setContent(`<!doctype html><style>${STYLE}</style>${phones.join("")}`);
    await page.locator("body").screenshot({ path: file, omitBackground: true });
  } finally {
    await browser.close();
  }
}
