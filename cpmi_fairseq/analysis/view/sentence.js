// One sentence of a summary: its words, its verdict, and what repair and the reviewer did to it.

const KINDS = { contradicted: "Contradicted", not_found: "Not found" };
const ACTIONS = new Map(Object.entries({
  corrected: { label: "Corrected", verb: "corrected" },
  trimmed: { label: "Mended: trimmed", verb: "trimmed" },
  rewritten: { label: "Mended: rewritten", verb: "rewritten" },
  quoted: { label: "Quoted from the source", verb: "quoted" },
  dropped: { verb: "removed" },
}));
const actionOf = (change) => ACTIONS.get(change.action) ?? { label: "Mended", verb: "mended" };

// In the order in which they are made.
const decisionNames = (sentence) => [
  sentence.decision.repair === "accepted" && "Accepted",
  isUndone(sentence) && (sentence.isRemoved ? "Put back" : "Undone"),
  isDismissed(sentence) && "Dismissed",
  isEdited(sentence) && "Edited",
].filter(Boolean);

function sentenceNode(summary, place) {
  const sentence = summary.sentences[place.sentence];
  const { change, evidence, standing: { verdict, kind, reason, risk } } = sentence;
  const label = KINDS[kind] ?? VERDICTS[verdict];
  const isAsRepaired = change && !sentence.isRemoved && !isUndone(sentence) && !isEdited(sentence);
  const node = element(
    "div", { class: `sentence ${verdict}`, role: "group", "aria-label": [label, ...decisionNames(sentence)].join(", ") },
    markMatches(wordsNode(summary, sentence, place), reading.terms),
    element(
      "div", { class: "foot" },
      element(
        "p", { class: "verdict" },
        element("b", {}, label), risk !== null && verdict !== "unjudged" && quiet(`risk ${percent(risk)}`),
        isAsRepaired && badge("changed", actionOf(change).label),
        decisionNames(sentence).map((name) => badge("decided", name)),
      ),
      choiceButtons(summary, place),
    ),
    reason && element("p", { class: "reason" }, reason),
    isAsRepaired && change.text && repairNote(change),
    isEdited(sentence) && sentence.decision.now && quiet(["Was: ", element("bdi", {}, uneditedText(sentence))], "p"),
    evidence.length > 0 && passageQuote(evidence[0], sentence),
  );
  node.classList.toggle("dismissed", isDismissed(sentence));
  node.addEventListener("focusin", (event) => {
    event.stopPropagation();
    if (!node.hasAttribute("aria-current")) chooseSentence(place, false, false);
  });
  // Not on focus: text that moves under a pressed pointer would be selected.
  node.addEventListener("click", (event) => takesKeys(event.target) || chooseSentence(place));
  return node;
}

const uneditedText = (sentence) => (isUndone(sentence) ? sentence.change.text : sentence.text);

function wordsNode(summary, sentence, place) {
  const line = (nodes) => element("p", { class: "text", dir: "auto" }, nodes);
  const spaced = (nodes) => nodes.map((each, index) => [index && " ", each]);
  if (sentence.standing.verdict === "removed") return element("p", { class: "gone", dir: "auto" }, element("del", {}, uneditedText(sentence)));
  if (isEdited(sentence)) return line([sentence.marker, sentence.decision.now]);
  if (isUndone(sentence)) {
    const { text, unsupported } = sentence.change;
    const marked = (word) => (unsupported.includes(word) ? element("span", { class: "word flagged" }, word) : word);
    return line([sentence.marker, spaced(text.split(/\s+/).map(marked))]);
  }
  const words = summary.words.slice(sentence.first, sentence.end);
  const nodes = words.map((word) => wordNode(word, summary.trace));
  words.forEach(({ passage }, index) => {
    // A run of words with one passage is one stop for Tab.
    if (passage !== undefined) leadToPassage(nodes[index], place, passage, words[index - 1]?.passage !== passage);
  });
  return line(spaced(nodes));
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

function repairNote({ runs, reason }) {
  const tags = { kept: "span", removed: "del", added: "ins" };
  const words = runs.map(([kind, text], index) => [index && " ", element(tags[kind], {}, text)]);
  return element("p", { class: "quiet change" }, "Repair: ", element("bdi", {}, words), reason && element("bdi", {}, ` (${reason})`));
}
