"use strict";

// What all the scripts share. Users' text only ever reaches the page as text nodes: see `element`.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const allSummaries = content.documents.flatMap((item) => item.summaries);
const isComparison = content.systems.length > 1;

// Control characters, and those that reorder text. Arabic and Hebrew need the direction marks.
const RIGHT_TO_LEFT = /(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/u;
const hasRightToLeft = [...content.documents, ...allSummaries].some(({ text }) => RIGHT_TO_LEFT.test(text));
const CONTROL = new RegExp(
  `([\\0-\\x08\\x0b\\x0e-\\x1f\\x7f-\\x9f\\u202a-\\u202e\\u2066-\\u2069${hasRightToLeft ? "" : "\\u061c\\u200e\\u200f"}])`,
);

const codeOf = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

// A control is shown by its code. It stays in the text, hidden and inert, so that offsets hold.
function withControlsShown(text) {
  return text.split(CONTROL).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const inert = element("span", { hidden: "" });
    inert.append(piece);
    return element("span", { class: "control", dir: "ltr", "data-code": codeOf(piece) }, inert);
  });
}

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  const shown = children.flat(Infinity).flatMap((child) => (typeof child === "string" ? withControlsShown(child) : child));
  for (const child of shown) if (child) node.append(child);
  return node;
}

function button(attributes, onClick, ...children) {
  const node = element("button", { type: "button", ...attributes }, children);
  node.addEventListener("click", onClick);
  return node;
}

// For a control that a second click would undo, or that another replaces under the pointer.
const once = (onClick) => (event) => {
  event.stopPropagation();
  if (event.detail < 2) onClick();
};

function keyedButton(label, key, onClick, attributes = {}) {
  const shown = key.toUpperCase();
  return button({ ...attributes, "aria-keyshortcuts": shown }, once(onClick), label, " ", element("kbd", {}, shown));
}

const quiet = (text, tag = "span") => element(tag, { class: "quiet", dir: "auto" }, text);
const badge = (kind, text) => element("span", { class: `badge ${kind}` }, text);
const whole = (value) => value.toLocaleString("en");
const counted = (count, one, several = `${one}s`) => `${whole(count)} ${count === 1 ? one : several}`;
const decimal = (value) => (typeof value === "number" ? value.toFixed(2) : value);
const percent = (value) => `${Math.round(100 * value)}%`;
const say = (text) => byId("message").replaceChildren(...withControlsShown(text));
const takesKeys = (node) => node.matches?.("select, textarea, input:not([type=checkbox], [type=file])");
const hasModifier = (event) => event.altKey || event.ctrlKey || event.metaKey;

// The position that an arrow, Home or End key leads to; undefined for any other key.
function positionAfter(event, position, length, steps) {
  const step = { ...steps, Home: -length, End: length }[event.key];
  if (step === undefined || hasModifier(event)) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(length - 1, position + step));
}

// Unlike scrollIntoView, this moves neither the page nor the place where Tab starts.
function reveal(node, pane, coveredHeight = 0) {
  const [box, frame] = [node, pane].map((each) => each.getBoundingClientRect());
  const top = frame.top + coveredHeight;
  if (box.top < top || box.bottom > frame.bottom) {
    pane.scrollTop += box.top - top - Math.max(0, frame.bottom - top - box.height) / 2;
  }
}

// Wraps the stretches [start, end) of `root`'s text, which are in order and do not overlap.
function wrapText(root, stretches, makeWrapper) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  let offset = 0;
  for (const node of nodes) {
    const [from, to] = [offset, (offset += node.length)];
    for (const [start, end] of stretches.filter(([a, b]) => a < to && b > from).reverse()) {
      if (end < to) node.splitText(end - from);
      const inner = start > from ? node.splitText(start - from) : node;
      const wrapper = makeWrapper();
      inner.replaceWith(wrapper);
      wrapper.append(inner);
    }
  }
}
