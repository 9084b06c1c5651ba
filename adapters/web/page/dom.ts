// Text enters the page only as text nodes. The content security policy refuses any other way.

import { visibleLine } from "../../../src/base/visible.js";
import type { Block, Span } from "../../../src/model/message.js";
import type { Phrase } from "../../../src/model/phrase.js";

const TYPING_MS = 200;
const RIGHT_TO_LEFT_WORD =
  /((?:(?=\p{L})[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]\p{M}*)+)/u;

type Child = Node | string | false | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

export function byId<Found extends HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found;
}

/** It ignores presses while it is marked aria-disabled, which unlike `disabled` lets it keep the focus. */
export function button(label: string, className: string, press: () => unknown): HTMLButtonElement {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", () => made.getAttribute("aria-disabled") === "true" || press());
  return made;
}

/** Leaves equal text alone, since a live region would be read out again. */
export function setText(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

export function announce(text: string): void {
  byId("announcer").textContent = text;
}

export function errorLine(): HTMLElement {
  const line = element("p", "error");
  line.setAttribute("role", "alert");
  return line;
}

/** Calls `act` at each pause in the typing. */
export function onTyping(input: HTMLInputElement, act: () => unknown): void {
  let timer: number | undefined;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(act, TYPING_MS);
  });
}

/** Makes the keyboard carry on from something that is not a control, such as the first row that Show more added. */
export function focusOn(target: Element | undefined): void {
  if (!(target instanceof HTMLElement)) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

/** Words that somebody wrote. They run in the direction of their script, and reorder nothing around them. */
export const prose = (...children: Child[]): HTMLElement => element("bdi", "", ...children);

/** The words of a command stay in the shell's order, and the letters of each run in the direction of their script. */
export function commandText(text: string): Node {
  const fragment = document.createDocumentFragment();
  for (const [index, part] of text.split(RIGHT_TO_LEFT_WORD).entries()) fragment.append(index % 2 ? prose(part) : part);
  return fragment;
}

function spanNode(span: Span): Child {
  if (span.style === "bold") return element("strong", "", span.text);
  if (span.style === "italic") return element("em", "", span.text);
  if (span.prose) return element("code", "prose", span.text);
  return span.style ? element("code", "", commandText(span.text)) : span.text;
}

export function blockNode(block: Block): HTMLElement {
  if (block.kind === "code") return element("pre", "", commandText(block.text));
  return element("p", block.quoted ? "quoted" : "", ...block.spans.map(spanNode));
}

export const literal = (text: string): HTMLElement => element("code", "", commandText(visibleLine(text)));

export function phraseNodes(words: Phrase): Child[] {
  return words.map((part) => (part.literal ? literal(part.text) : visibleLine(part.text)));
}

/** Small print: each fact that is there, with a dot between. */
export function facts(...each: Child[]): HTMLElement {
  return element("p", "facts", ...each.map((fact) => (fact ? element("span", "", fact) : undefined)));
}
