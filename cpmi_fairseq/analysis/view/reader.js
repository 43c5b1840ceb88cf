// The chosen document: a card for each of its summaries, and the sentence that is chosen.

const summariesPane = byId("summaries");

// `system` and `sentence` are the places of what is chosen; `sentence` is -1 in an empty summary.
const reading = { item: null, terms: [], system: 0, sentence: -1 };

// The places that need attention: sentences that await a decision, or else the summary's riskiest one.
function flagsOf(item) {
  return item.summaries.flatMap((summary, system) => {
    if (summary.state !== "attention") return [];
    const open = summary.sentences.flatMap((each, place) => (isOpen(each) ? [place] : []));
    return (open.length ? open : [riskiestOf(summary)]).map((sentence) => ({ system, sentence }));
  });
}

function riskiestOf(summary) {
  const risks = summary.sentences.map((each) => each.standing.risk ?? (each.verdict === "no-claim" ? -1 : 0));
  return risks.indexOf(Math.max(...risks));
}

const firstPlaceOf = (item) => flagsOf(item)[0] ?? { system: 0, sentence: riskiestOf(item.summaries[0]) };
const cardAt = (system) => summariesPane.querySelectorAll(".system")[system];
const nodeAt = ({ system, sentence }) => cardAt(system).querySelectorAll(".sentence")[sentence] ?? cardAt(system);

function showDocument(item, terms, place = firstPlaceOf(item)) {
  Object.assign(reading, { item, terms });
  byId("document-id").replaceChildren(...withControlsShown(item.id));
  summariesPane.scrollTop = sourcePane.scrollTop = 0;
  redrawSummaries(place);
}

function redrawSummaries(place = { ...reading }, takeFocus = summariesPane.contains(document.activeElement)) {
  const { item, terms } = reading;
  if (!item) return;
  hideFigures();
  const cards = item.summaries.map(summaryCard);
  if (item.reference) {
    const text = markMatches(element("p", { dir: "auto" }, item.reference), terms);
    cards.push(element("article", { class: "card reference" }, element("h3", {}, "Reference summary"), text));
  }
  if (figuresBox.checked) cards.unshift(byId("figures-legend").content.cloneNode(true));
  const { scrollTop } = summariesPane;
  summariesPane.replaceChildren(...cards);
  showHeadings();
  summariesPane.scrollTop = scrollTop;
  chooseSentence(place, takeFocus);
}

function showNoDocument() {
  reading.item = null;
  hideFigures();
  for (const id of ["document-id", "summaries", "passages", "source"]) byId(id).replaceChildren();
}

// Summaries

function summaryCard(summary, system) {
  const { settings } = content.systems[system];
  const notes = [
    ...(summary.isChecked ? [] : ["Its sentences have no verdicts, because no detector ran for this page."]),
    ...summary.ownConcerns.filter((concern) => !summary.concerns.includes(concern)).map((concern) => concern.text),
    ...summary.notes,
    ...(figuresBox.checked ? [tokenTotals(summary)] : []),
  ];
  const card = element(
    "article", { class: "card system", tabindex: "-1" },
    element("div", { class: "heading" }, element("div", { class: "actions standing" }), markButtons(system)),
    settings && element("p", { class: "quiet settings", dir: "auto" }, settings),
    summary.concerns.map((concern) => element("p", { class: "concern" }, concern.text)),
    notes.map((note) => quiet(note, "p")),
    element("div", { class: "sentences" }, summary.sentences.map((_, sentence) => sentenceNode(summary, { system, sentence }))),
  );
  // Whichever summary the reviewer is in is the one that R and W mark.
  card.addEventListener("focusin", () => {
    if (reading.system !== system) chooseSentence({ system, sentence: riskiestOf(summary) }, false, false);
  });
  card.addEventListener("keydown", (event) => moveBetweenTokens(event, card));
  return card;
}

function markButtons(system) {
  const one = (faithful, label) =>
    keyedButton(label, label[0], () => toggleMark(system, faithful), { class: label.toLowerCase() });
  return element("div", { class: "actions marks", role: "group", "aria-label": "Your mark" }, one(true, "Right"), one(false, "Wrong"));
}

function showHeadings() {
  reading.item?.summaries.forEach((summary, system) => {
    const card = cardAt(system);
    const { concerns, state, risk, mark } = summary;
    card.querySelector(".standing").replaceChildren(...[
      element("h3", { dir: "auto" }, content.systems[system].name),
      ...concerns.map((concern) => badge("attention", concern.label)),
      ["supported", "decided"].includes(state) && badge(state, VERDICTS[state]),
      isUnchecked(summary) && badge("unchecked", "Not checked"),
      risk !== null && element("span", { class: "quiet risk" }, `risk ${percent(risk)}`),
    ].filter(Boolean));
    card.querySelector(".right").setAttribute("aria-pressed", mark === true);
    card.querySelector(".wrong").setAttribute("aria-pressed", mark === false);
  });
}

// The chosen sentence

// `index` is the place, in the sentence's evidence, of the passage to show.
function chooseSentence({ system, sentence }, takeFocus = false, scroll = true, index = 0) {
  Object.assign(reading, { system, sentence });
  for (const node of summariesPane.querySelectorAll("[aria-current]")) node.removeAttribute("aria-current");
  const node = nodeAt(reading);
  for (const each of [node, cardAt(system)]) each.setAttribute("aria-current", "true");
  setTabStops();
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

// Focus chooses a sentence, so Tab must pass through no other on its way to the evidence.
function setTabStops() {
  for (const node of summariesPane.querySelectorAll(".sentence, button, textarea, [role=link]")) {
    node.tabIndex = node.closest(".sentence, .system").hasAttribute("aria-current") ? 0 : -1;
  }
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
  if (!step || hasModifier(event) || takesKeys(event.target)) return;
  const places = reading.item.summaries.flatMap((summary, system) =>
    summary.sentences.length ? summary.sentences.map((_, sentence) => ({ system, sentence })) : [{ system, sentence: -1 }]);
  const next = places[places.findIndex((each) => each.system === reading.system && each.sentence === reading.sentence) + step];
  if (!next) return;
  event.preventDefault();
  chooseSentence(next, true);
});
