"use strict";

// Users' text only ever reaches the page as text nodes: see `element`.

const content = JSON.parse(document.getElementById("content").textContent);
const [sortMenu, findBox, count, list, summariesPane, sourcePane, tooltip] = [
  "sort", "find", "count", "documents", "summaries", "source", "tooltip",
].map((id) => document.getElementById(id));

const FULL_BAR_NATS = 6;
const TRACE_ROWS = {
  tokens: "Token",
  entropy: "Entropy",
  gated: "Gate",
  logprob: "log p",
  lm_logprob: "LM log q",
  score: "Score",
  normalized_score: "Renormalised score",
  rank: "Rank",
};

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const quiet = (text, tag = "span") => element(tag, { class: "quiet", dir: "auto" }, text);
const decimal = (value) => (typeof value === "number" ? value.toFixed(2) : (value ?? "–"));
const percent = (value) => (value === null ? "–" : `${Math.round(100 * value)}%`);

// The position that an arrow, Home or End key leads to; undefined for any other key.
function positionAfter(event, position, length, steps) {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const step = { ...steps, Home: -length, End: length }[event.key];
  if (step === undefined) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(length - 1, position + step));
}

// Unlike scrollIntoView, this moves neither the page nor the place where Tab starts.
function reveal(node, pane) {
  const [box, frame] = [node, pane].map((each) => each.getBoundingClientRect());
  if (box.top < frame.top || box.bottom > frame.bottom) {
    pane.scrollTop += box.top - frame.top - frame.height / 3;
  }
}

// The list of documents

function ordersBy(field, label, format) {
  const valueIn = (summary) => summary[field];
  const highest = (item) => {
    const values = item.summaries.map(valueIn).filter((value) => value !== null);
    return values.length ? Math.max(...values) : null;
  };
  const ofEachSystem = content.systems.map((system, index) => ({
    label: `${label}: ${system.name}`, format, value: (item) => valueIn(item.summaries[index]),
  }));
  return [{ label, format, value: highest }, ...(content.systems.length > 1 ? ofEachSystem : [])];
}

const orders = [
  ...(content.hasDetections ? ordersBy("risk", "Risk", percent) : []),
  ...ordersBy("meanEntropy", "Mean entropy", decimal),
  ...(content.systems.length > 1 ? [{ label: "Difference", format: percent, value: (item) => item.difference }] : []),
  { label: "Input order", format: () => "", value: () => 0 },
];

const rows = content.documents.map((item, index) => {
  const texts = item.summaries.map((summary) => summary.text);
  const figure = element("span", { class: "figure" });
  const node = element(
    "li", { role: "option", id: `row-${index + 1}`, "aria-selected": "false" },
    element("b", { dir: "auto" }, item.id), figure, quiet(texts[0].slice(0, 80)),
  );
  const searched = [item.id, ...texts, item.sentences.join(" ")].join("\n").toLowerCase();
  const row = { item, number: index + 1, node, figure, searched };
  node.addEventListener("click", () => choose(row));
  return row;
});
let listed = [];
let chosen = null;

function refreshList() {
  const order = orders[sortMenu.selectedIndex];
  const wanted = findBox.value.trim().toLowerCase();
  listed = rows.filter((row) => row.searched.includes(wanted));
  for (const row of listed) {
    row.value = order.value(row.item);
    row.figure.textContent = order.format(row.value);
  }
  listed.sort((a, b) => (b.value ?? -1) - (a.value ?? -1));
  list.replaceChildren();
  for (const row of listed) list.append(row.node);
  count.textContent = `${listed.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} shown`;
}

function choose(row) {
  chosen?.node.setAttribute("aria-selected", "false");
  chosen = row;
  hideDetails();
  if (!row) {
    list.removeAttribute("aria-activedescendant");
    summariesPane.replaceChildren(quiet("No document matches.", "p"));
    sourcePane.replaceChildren();
    return;
  }
  row.node.setAttribute("aria-selected", "true");
  list.setAttribute("aria-activedescendant", row.node.id);
  reveal(row.node, list);
  showSource(row.item);
  showSummaries(row.item);
  history.replaceState(null, "", `#${row.number}`);
}

const rowInAddress = () => rows[Number(location.hash.slice(1)) - 1];

// The chosen document

function showSource(item) {
  const sentences = item.sentences.map((text, index) => [
    element("span", { class: "sentence" }, text), item.paragraphEnds.includes(index) ? "\n\n" : " ",
  ]);
  const heading = element("div", { class: "heading" }, element("h2", {}, "Source"), quiet(item.id));
  sourcePane.replaceChildren(
    heading,
    sentences.length
      ? element("p", { class: "text", dir: "auto" }, sentences)
      : quiet("No source text.", "p"),
  );
  sourcePane.scrollTop = 0;
}

function showSummaries(item) {
  const cards = content.systems.map((system, index) => summaryCard(system, item.summaries[index], item));
  if (item.reference) {
    const text = element("p", { dir: "auto" }, item.reference);
    cards.push(element("article", { class: "card" }, element("h2", {}, "Reference"), text));
  }
  summariesPane.replaceChildren(...cards);
  summariesPane.scrollTop = 0;
}

function summaryCard(system, summary, item) {
  const heading = element("div", { class: "heading" }, element("h2", { dir: "auto" }, system.name));
  const card = element("article", { class: "card system" }, heading, quiet(system.settings, "p"));
  heading.append(quiet(factsOf(summary).join(" · ")));
  card.append(summary.words.length ? summaryText(summary, item) : quiet("The summary is empty.", "p"));
  if (summary.phrases.length) {
    card.append(element("ul", { class: "flags" }, summary.phrases.map((phrase) => flagNote(phrase, item))));
  }
  return card;
}

function factsOf(summary) {
  return [
    summary.risk !== null && `risk ${percent(summary.risk)}`,
    summary.meanEntropy !== null && `mean entropy ${decimal(summary.meanEntropy)}`,
    summary.gatedShare !== null && `${percent(summary.gatedShare)} gated`,
    summary.truncated && "source was cut to fit the model",
  ].filter(Boolean);
}

const nearestText = (phrase, item) =>
  phrase.sentence === null ? "No source sentence shares a word with it." : item.sentences[phrase.sentence];

function flagNote(phrase, item) {
  const note = element(
    "li", {},
    element("bdi", { class: "word flagged" }, phrase.text), quiet("nearest:"),
    element("bdi", {}, nearestText(phrase, item)),
  );
  note.addEventListener("mousemove", () => markSentence(phrase.sentence));
  note.addEventListener("mouseleave", () => described || markSentence(null));
  return note;
}

// A summary is one tab stop; the arrow keys move between its tokens.
function summaryText(summary, item) {
  const tokens = [];
  const words = summary.words.map((word) => {
    const node = element("span", { class: "word" });
    node.classList.toggle("flagged", word.phrase !== undefined);
    node.classList.toggle("differs", Boolean(word.differs));
    for (const [text, indices] of word.pieces) {
      const token = tokenNode(text, indices, summary.trace);
      const show = () => showDetails(token, indices, word, summary, item);
      // Not mouseenter, which also fires when the keyboard scrolls text under a resting pointer.
      token.addEventListener("mousemove", () => described === token || show());
      token.addEventListener("focus", () => {
        for (const other of tokens) other.tabIndex = other === token ? 0 : -1;
        show();
      });
      node.append(token);
      tokens.push(token);
    }
    return [node, " "];
  });
  tokens[0].tabIndex = 0;
  const text = element("p", { class: "summary", dir: "auto" }, words);
  text.addEventListener("keydown", (event) => {
    const steps = { ArrowLeft: -1, ArrowRight: 1 };
    tokens[positionAfter(event, tokens.indexOf(event.target), tokens.length, steps)]?.focus();
  });
  return text;
}

function tokenNode(text, indices, trace) {
  const token = element("span", { class: "token", tabindex: "-1" }, text);
  const entropy = Math.max(0, ...indices.map((index) => trace.entropy?.[index] ?? 0));
  token.style.setProperty("--level", Math.min(1, entropy / FULL_BAR_NATS));
  token.classList.toggle("gated", indices.some((index) => trace.gated?.[index]));
  token.addEventListener("mouseleave", () => described === token && hideDetails());
  token.addEventListener("blur", hideDetails);
  return token;
}

// A token's details

let described = null;

function traceCell(field, value) {
  if (field === "gated") return value ? "open" : "shut";
  return field === "rank" ? String(value) : decimal(value);
}

function showDetails(token, indices, word, summary, item) {
  hideDetails();
  const row = (label, cells) =>
    element("tr", {}, element("th", {}, label), cells.map((cell) => element("td", {}, cell)));
  const lines = Object.entries(TRACE_ROWS)
    .filter(([field]) => indices.length && summary.trace[field])
    .map(([field, label]) => row(label, indices.map((index) => traceCell(field, summary.trace[field][index]))));
  if (word.probability !== undefined) lines.push(row("Word unsupported", [percent(word.probability)]));
  if (!lines.length) return;
  tooltip.replaceChildren(element("table", {}, lines));
  const phrase = summary.phrases[word.phrase];
  if (phrase) {
    tooltip.append(element("p", {}, quiet("Nearest: "), element("bdi", {}, nearestText(phrase, item))));
    markSentence(phrase.sentence);
  }
  described = token;
  token.setAttribute("aria-describedby", tooltip.id);
  tooltip.hidden = false;
  placeTooltip();
}

function hideDetails() {
  tooltip.hidden = true;
  described?.removeAttribute("aria-describedby");
  described = null;
  markSentence(null);
}

function placeTooltip() {
  if (!described) return;
  const gap = 8;
  const box = described.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const fitsBelow = box.bottom + gap + tooltip.offsetHeight <= clientHeight;
  const top = fitsBelow ? box.bottom + gap : box.top - gap - tooltip.offsetHeight;
  tooltip.style.top = `${Math.max(gap, top)}px`;
  tooltip.style.left = `${Math.max(gap, Math.min(box.left, clientWidth - tooltip.offsetWidth - gap))}px`;
}

function markSentence(index) {
  sourcePane.querySelector(".nearest")?.classList.remove("nearest");
  if (index === null) return;
  const sentence = sourcePane.querySelectorAll(".sentence")[index];
  sentence.classList.add("nearest");
  reveal(sentence, sourcePane);
}

// Start

sortMenu.append(...orders.map((order) => element("option", {}, order.label)));
sortMenu.addEventListener("change", () => {
  refreshList();
  choose(listed[0]);
});
findBox.addEventListener("input", () => {
  refreshList();
  choose(listed.includes(chosen) ? chosen : listed[0]);
});
list.addEventListener("keydown", (event) => {
  const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 };
  const row = listed[positionAfter(event, listed.indexOf(chosen), listed.length, steps)];
  if (row) choose(row);
});
addEventListener("hashchange", () => choose(rowInAddress() ?? chosen));
addEventListener("keydown", (event) => {
  if (event.key === "Escape") hideDetails();
});
addEventListener("scroll", placeTooltip, true);

refreshList();
choose(rowInAddress() ?? listed[0]);
