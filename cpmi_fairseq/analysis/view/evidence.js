// The source, with the chosen sentence's evidence marked in it.

const sourcePane = byId("source");

const evidenceName = (sentence) => (sentence.isGuess ? "Closest wording" : "Evidence");

const placeOf = (passage) => element("bdi", { class: "quiet place" }, passage.place);

// A passage that the source pane cannot show has its own `text`.
function passageQuote(passage, sentence) {
  const text = passage.text ?? reading.item.text.slice(passage.start, passage.end);
  return element(
    "blockquote", { class: passage.text === undefined ? "" : "only-here" },
    quiet(evidenceName(sentence)), passage.place && placeOf(passage),
    passage.context && element("p", { class: "quiet", dir: "auto", tabindex: "-1" }, passage.context),
    element("p", { dir: "auto", tabindex: "-1" }, text),
  );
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
