// Text enters the page only as text nodes. The content security policy refuses any other way.

import { visibleLine } from "../../../src/base/visible.js";
import type { Block, Span } from "../../../src/model/message.js";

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

const spanNode = ({ text, style }: Span): Child =>
  style ? element(style === "bold" ? "strong" : "code", "", text) : text;

export function blockNode(block: Block): HTMLElement {
  return block.kind === "code" ? element("pre", "", block.text) : element("p", "", ...block.spans.map(spanNode));
}

export const literal = (text: string): HTMLElement => element("code", "", visibleLine(text));

/** A phrase of the operator API, whose literal parts stand between backticks. In doubt, it is shown as it came. */
export function phraseNodes(text: string): Child[] {
  const parts = visibleLine(text).split(/(?<=^|[ (])`([^`]+)`(?=$|[ ,:)])/);
  if (parts.some((part) => part.includes("`"))) return [visibleLine(text)];
  return parts.map((part, index) => (index % 2 ? element("code", "", part) : part));
}

/** Small print: each fact that is there, with a dot between. */
export function facts(...each: Child[]): HTMLElement {
  return element("p", "facts", ...each.map((fact) => (fact ? element("span", "", fact) : undefined)));
}
