// The reviewer's decisions on sentences. Each is {start, was, now}: the sentence's place and text,
// and its final text. It also has any of `repair` ("accepted" or "undone"), `dismissed` and `edited`.

// One entry a summary, so that two tabs never overwrite each other's work on other summaries.
const entryName = (summary) => `cpmi-review-1:${summary.key}`;
const entryOf = (summary) => parsedOrNull(recall(entryName(summary))) ?? {};
const updateEntry = (summary, fields) => remember(entryName(summary), JSON.stringify({ ...entryOf(summary), ...fields }));

const isDecision = (stored) =>
  Number.isInteger(stored?.start) && typeof stored.was === "string" && typeof stored.now === "string"
  && [undefined, "accepted", "undone"].includes(stored.repair)
  && [stored.dismissed, stored.edited].every((flag) => [undefined, true, false].includes(flag));
const isAbout = (sentence) => (decision) => decision.start === sentence.start && decision.was === sentence.text;

function storedDecisions(summary) {
  const { decisions } = entryOf(summary);
  return Array.isArray(decisions) ? decisions.filter(isDecision) : [];
}

function decisionIn(decisions, sentence) {
  const decision = decisions.find(isAbout(sentence));
  return decision && (sentence.change || !decision.repair) ? decision : {};
}

function textUnder(sentence, { repair, edited, now }) {
  if (edited) return now;
  if (repair === "undone") return sentence.change.text;
  return sentence.isRemoved ? "" : sentence.text;
}

const isDecided = ({ repair, dismissed, edited }) => Boolean(repair || dismissed || edited);

// A decision that says nothing takes the earlier one away.
function decide(summary, sentence, decision) {
  const decisions = storedDecisions(summary).filter((each) => !isAbout(sentence)(each));
  if (isDecided(decision)) decisions.push({ ...decision, start: sentence.start, was: sentence.text, now: textUnder(sentence, decision) });
  updateEntry(summary, { decisions });
}

// Words that equal the unedited ones are no edit, so that the verdict on them returns.
function withEdit(sentence, decision, typed) {
  const tidy = (text) => text.replace(/\r\n?/g, "\n").replace(/[\0\p{Cs}]/gu, "").trim();
  const { repair, dismissed } = decision;
  const now = tidy(typed);
  return now === tidy(textUnder(sentence, { repair })) ? { repair, dismissed } : { repair, edited: true, now };
}

// An edit or a dismissal goes first, and then what was decided of the repair.
const withoutLastStep = ({ repair, dismissed, edited }) => (edited || dismissed ? { repair } : {});
