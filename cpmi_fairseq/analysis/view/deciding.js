// The buttons and keys that decide on a sentence, and the box in which it is edited.

const CHOICES = [
  {
    key: "d", label: () => "Dismiss",
    isOffered: (sentence) => hasFailed(sentence) && !isDismissed(sentence),
    next: (decision) => ({ ...decision, dismissed: true }),
  },
  { key: "a", label: () => "Accept", isOffered: hasOpenChange, next: (decision) => ({ ...decision, repair: "accepted" }) },
  {
    key: "u", label: (sentence) => (sentence.isRemoved ? "Put back" : "Undo repair"),
    isOffered: (sentence) => hasOpenChange(sentence) && sentence.change.text,
    next: () => ({ repair: "undone" }),
  },
  { key: "z", label: () => "Take back", isOffered: (sentence) => isDecided(sentence.decision), next: withoutLastStep },
  { key: "e", label: () => "Edit", isOffered: canEdit },
];

// A heading between removed sentences has no piece of its own in the layout.
function canEdit(sentence, summary) {
  return sentence.isRemoved ? isUndone(sentence) : summary.layout.some((piece) => summary.sentences[piece.sentence] === sentence);
}

function choiceButtons(summary, place) {
  const sentence = summary.sentences[place.sentence];
  const buttons = CHOICES.filter((choice) => choice.isOffered(sentence, summary)).map((choice) =>
    keyedButton(choice.label(sentence), choice.key, () => act(choice, place)));
  return element("div", { class: "actions choices" }, buttons);
}

function act(choice, place) {
  const summary = reading.item.summaries[place.system];
  const sentence = summary.sentences[place.sentence];
  if (!sentence || !choice.isOffered(sentence, summary)) return;
  if (choice.next) {
    decide(summary, sentence, choice.next(sentence.decision));
    showOpenReview();
  }
  redrawSummaries(place, true);
  if (!choice.next) openEditor(summary, sentence, place);
}

// Each letter is kept as it is typed, so that leaving the box in any way but Cancel loses none.
function openEditor(summary, sentence, place) {
  const before = sentence.decision;
  const box = element("textarea", { dir: "auto", rows: "3", "aria-label": "The sentence" });
  box.value = textUnder(sentence, before);
  const keep = (decision) => {
    decide(summary, sentence, decision);
    showOpenReview();
  };
  const finish = () => redrawSummaries(place, true);
  const cancel = () => {
    keep(before);
    finish();
  };
  box.addEventListener("input", () => keep(withEdit(sentence, before, box.value)));
  box.addEventListener("keydown", (event) => {
    const leave = { Enter: finish, Escape: cancel }[event.key];
    if (!leave || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    leave();
  });
  const node = nodeAt(place);
  const buttons = [button({ class: "primary" }, once(finish), "Done"), button({}, once(cancel), "Cancel")];
  node.querySelector(".text, .gone").replaceWith(box);
  node.querySelector(".foot").replaceChildren(quiet("Empty the box to remove the sentence."), element("div", { class: "actions" }, buttons));
  box.focus({ preventScroll: true });
  revealInSummaries(node);
}
