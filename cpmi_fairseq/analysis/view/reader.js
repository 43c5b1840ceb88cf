// The chosen document: its summaries, sentence by sentence, and the source with the evidence.

const summariesPane = byId("summaries");
const sourcePane = byId("source");
const VERDICTS = {
  supported: "Supported", unsupported: "Unsupported", unjudged: "Unchecked", unchecked: "Not checked", "no-claim": "No claim",
};
const KINDS = { contradicted: "Contradicted", not_found: "Not found" };
const ACTIONS = { trimmed: "Mended: trimmed", rewritten: "Mended: rewritten", quoted: "Quoted from the source" };

// `system` and `sentence` are the places of what is chosen; `sentence` is -1 in an empty summary.
const reading = { item: null, terms: [], system: 0, sentence: -1 };

// The places that need attention: sentences that failed, or else the summary's riskiest one.
function flagsOf(item) {
  return item.summaries.flatMap((summary, system) => {
    if (summary.state !== "attention") return [];
    const failed = summary.sentences.flatMap((each, place) => (["unsupported", "unjudged"].includes(each.verdict) ? [place] : []));
    return (failed.length ? failed : [riskiestOf(summary)]).map((sentence) => ({ system, sentence }));
  });
}

function riskiestOf(summary) {
  const risks = summary.sentences.map((each) => each.risk ?? (each.verdict === "no-claim" ? -1 : 0));
  return risks.indexOf(Math.max(...risks));
}

const firstPlaceOf = (item) => flagsOf(item)[0] ?? { system: 0, sentence: riskiestOf(item.summaries[0]) };
const cardAt = (system) => summariesPane.querySelectorAll(".system")[system];
const nodeAt = ({ system, sentence }) => cardAt(system).querySelectorAll(".sentence")[sentence] ?? cardAt(system);

function showDocument(item, terms, place = firstPlaceOf(item)) {
  const hadFocus = summariesPane.contains(document.activeElement);
  Object.assign(reading, { item, terms });
  hideFigures();
  byId("document-id").replaceChildren(...withControlsShown(item.id));
  const cards = item.summaries.map(summaryCard);
  if (item.reference) {
    const text = markMatches(element("p", { dir: "auto" }, item.reference), terms);
    cards.push(element("article", { class: "card reference" }, element("h3", {}, "Reference summary"), text));
  }
  if (figuresBox.checked) cards.unshift(byId("figures-legend").content.cloneNode(true));
  summariesPane.replaceChildren(...cards);
  summariesPane.scrollTop = sourcePane.scrollTop = 0;
  showMarkButtons();
  chooseSentence(place, hadFocus);
}

function showNoDocument() {
  reading.item = null;
  hideFigures();
  for (const id of ["document-id", "summaries", "passages", "source"]) byId(id).replaceChildren();
}

const redrawDocument = () => reading.item && showDocument(reading.item, reading.terms, { ...reading });

// Summaries

function summaryCard(summary, system) {
  const { name, settings } = content.systems[system];
  const badges = summary.concerns.map((concern) => badge("attention", concern.label));
  if (summary.state === "supported") badges.push(badge("supported", "Supported"));
  if (!summary.isChecked) badges.push(badge("unchecked", "Not checked"));
  const risk = summary.risk !== null && element("span", { class: "quiet risk" }, `risk ${percent(summary.risk)}`);
  const notes = [
    ...(summary.isChecked ? [] : ["Its sentences have no verdicts, because no detector ran for this page."]),
    ...summary.notes,
    ...(figuresBox.checked ? [tokenTotals(summary)] : []),
  ];
  const card = element(
    "article", { class: "card system", tabindex: "-1" },
    element(
      "div", { class: "heading" },
      element("div", { class: "actions" }, element("h3", { dir: "auto" }, name), badges, risk),
      markButtons(system),
    ),
    settings && element("p", { class: "quiet settings", dir: "auto" }, settings),
    summary.concerns.map((concern) => element("p", { class: "concern" }, concern.text)),
    notes.map((note) => quiet(note, "p")),
    element("div", { class: "sentences" }, summary.sentences.map((_, sentence) => sentenceNode(summary, { system, sentence }))),
    summary.removed.map((change) => changeNote("Removed", change)),
  );
  // Whichever summary the reviewer is in is the one that R and W mark.
  card.addEventListener("focusin", () => {
    if (reading.system !== system) chooseSentence({ system, sentence: riskiestOf(summary) }, false, false);
  });
  card.addEventListener("keydown", (event) => moveBetweenTokens(event, card));
  return card;
}

function sentenceNode(summary, place) {
  const sentence = summary.sentences[place.sentence];
  const words = summary.words.slice(sentence.first, sentence.end);
  const nodes = words.map((word) => wordNode(word, summary.trace));
  const text = element("p", { class: "text", dir: "auto" }, nodes.map((each, index) => [index && " ", each]));
  const { change, verdict, kind, reason, risk, evidence } = sentence;
  const label = KINDS[kind] ?? VERDICTS[verdict];
  const node = element(
    "div", { class: `sentence ${verdict}`, tabindex: "0", role: "group", "aria-label": label },
    markMatches(text, reading.terms),
    element(
      "p", { class: "verdict" },
      element("b", {}, label), risk !== null && verdict !== "unjudged" && quiet(`risk ${percent(risk)}`),
      change && badge("changed", Object.hasOwn(ACTIONS, change.action) ? ACTIONS[change.action] : "Mended"),
    ),
    reason && element("p", { class: "reason" }, reason),
    change?.text && changeNote("Was", change),
    evidence.length > 0 && passageQuote(evidence[0], sentence),
  );
  node.addEventListener("focusin", (event) => {
    event.stopPropagation();
    if (!node.hasAttribute("aria-current")) chooseSentence(place, false, false);
  });
  // Not on focus: text that moves under a pressed pointer would be selected.
  node.addEventListener("click", () => chooseSentence(place));
  words.forEach(({ passage }, index) => {
    if (passage === undefined) return;
    // A run of words with one passage is one stop for Tab.
    leadToPassage(nodes[index], place, passage, words[index - 1]?.passage !== passage);
  });
  return node;
}

function leadToPassage(word, place, index, isStop) {
  const follow = (event) => {
    event.stopPropagation();
    chooseSentence(place, false, true, index);
  };
  word.classList.add("leads");
  word.addEventListener("click", follow);
  if (!isStop) return;
  Object.assign(word, { tabIndex: 0, role: "link" });
  word.addEventListener("keydown", (event) => event.key === "Enter" && follow(event));
}

function wordNode(word, trace) {
  const pieces = word.pieces.map(([text, indices]) => (figuresBox.checked ? tokenNode(text, indices, word, trace) : text));
  const node = element("span", { class: "word" }, pieces);
  node.classList.toggle("flagged", word.flagged === true);
  node.classList.toggle("differs", Boolean(word.differs) && byId("differences").checked);
  return node;
}

function changeNote(label, change) {
  const reason = change.reason && element("bdi", {}, ` (${change.reason})`);
  return element("p", { class: "quiet change" }, `${label}: `, element("del", { dir: "auto" }, change.text), reason);
}

const evidenceName = (sentence) => (sentence.isGuess ? "Closest wording" : "Evidence");

const placeOf = (passage) => element("bdi", { class: "quiet place" }, passage.place);

// A passage that the source pane cannot show has its own `text`.
function passageQuote(passage, sentence) {
  const text = passage.text ?? reading.item.text.slice(passage.start, passage.end);
  return element(
    "blockquote", { class: passage.text === undefined ? "" : "only-here" },
    quiet(evidenceName(sentence)), passage.place && placeOf(passage),
    passage.context && element("p", { class: "quiet", dir: "auto" }, passage.context),
    element("p", { dir: "auto" }, text),
  );
}

function markButtons(system) {
  const one = (faithful, label) => button(
    { class: label.toLowerCase(), "aria-keyshortcuts": label[0] },
    () => toggleMark(reading.item.summaries[system], faithful),
    label, " ", element("kbd", {}, label[0]),
  );
  return element("div", { class: "actions marks", role: "group", "aria-label": "Your mark" }, one(true, "Right"), one(false, "Wrong"));
}

function showMarkButtons() {
  reading.item?.summaries.forEach((summary, system) => {
    cardAt(system).querySelector(".right").setAttribute("aria-pressed", markOf(summary) === true);
    cardAt(system).querySelector(".wrong").setAttribute("aria-pressed", markOf(summary) === false);
  });
}

// The chosen sentence and its evidence

// `index` is the place, in the sentence's evidence, of the passage to show.
function chooseSentence({ system, sentence }, takeFocus = false, scroll = true, index = 0) {
  Object.assign(reading, { system, sentence });
  for (const node of summariesPane.querySelectorAll("[aria-current]")) node.removeAttribute("aria-current");
  const node = nodeAt(reading);
  for (const each of [node, cardAt(system)]) each.setAttribute("aria-current", "true");
  if (takeFocus) node.focus({ preventScroll: true });
  const row = reading.item.summaries[system].sentences[sentence];
  const passage = row?.evidence[index];
  const quote = passage && node.querySelector("blockquote");
  // Drawing the same quote again would undo a selection in it.
  if (quote && Number(quote.dataset.index ?? 0) !== index) {
    const other = passageQuote(passage, row);
    other.dataset.index = index;
    quote.replaceWith(other);
  }
  if (scroll) revealInSummaries(node);
  showEvidence(index ? passagesInSource(row).indexOf(passage) : 0);
}

const passagesInSource = (sentence) => sentence?.evidence.filter((passage) => passage.text === undefined) ?? [];

function showEvidence(number) {
  const { item, terms } = reading;
  const sentence = item.summaries[reading.system].sentences[reading.sentence];
  const passages = passagesInSource(sentence);
  const text = element("p", { class: "text" }, item.text);
  const passage = passages[number];
  if (passage) wrapText(text, [[passage.start, passage.end]], () => element("span", { class: "held" }));
  const { scrollTop } = sourcePane;
  sourcePane.replaceChildren(item.text ? markMatches(text, terms) : quiet("The results hold no source text.", "p"));
  sourcePane.scrollTop = scrollTop;
  const held = sourcePane.querySelector(".held");
  if (held) reveal(held, sourcePane);
  showPassageButtons(sentence, passages.length, number);
  if (passage?.place) byId("passages").append(placeOf(passage));
}

function showPassageButtons(sentence, count, number) {
  const pane = byId("passages");
  const hadFocus = pane.contains(document.activeElement);
  const buttons = Array.from({ length: count }, (_, index) => button(
    { "aria-pressed": index === number, "aria-label": `Passage ${index + 1}` }, () => showEvidence(index), `${index + 1}`,
  ));
  const isMissing = sentence && !["no-claim", "unjudged"].includes(sentence.verdict) && !sentence.evidence.length;
  const label = count ? evidenceName(sentence) : isMissing ? "No passage shares a word with this sentence" : "";
  pane.replaceChildren(quiet(label), ...buttons);
  if (hadFocus) buttons[number]?.focus();
}

// A summary's heading sticks to the top of the pane.
function revealInSummaries(node) {
  const heading = node.parentElement.closest(".system")?.querySelector(".heading");
  reveal(node, summariesPane, heading?.offsetHeight);
}

function revealMatches() {
  const [inSummary, inSource] = [summariesPane, sourcePane].map((pane) => pane.querySelector("mark"));
  if (inSummary) revealInSummaries(inSummary);
  if (inSource) reveal(inSource, sourcePane);
}

// Turning a phone, or resizing the window, lays the text out anew.
let shownWidth = innerWidth;
addEventListener("resize", () => {
  if (reading.item && innerWidth !== shownWidth) chooseSentence(reading);
  shownWidth = innerWidth;
});

summariesPane.addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || hasModifier(event)) return;
  const places = reading.item.summaries.flatMap((summary, system) =>
    summary.sentences.length ? summary.sentences.map((_, sentence) => ({ system, sentence })) : [{ system, sentence: -1 }]);
  const next = places[places.findIndex((each) => each.system === reading.system && each.sentence === reading.sentence) + step];
  if (!next) return;
  event.preventDefault();
  chooseSentence(next, true);
});
