// Where each sentence and summary stands, given the detector's verdicts and the reviewer's decisions.

const VERDICTS = {
  supported: "Supported", unsupported: "Unsupported", unjudged: "Unchecked", unchecked: "Not checked",
  "no-claim": "No claim", removed: "Removed", decided: "Decided",
};

// No verdict outlasts the words that it was given on.
function verdictUnder(sentence, decision) {
  const { verdict, kind, reason, risk, change } = sentence;
  if (decision.edited) return { verdict: decision.now ? "unchecked" : "removed", risk: null };
  if (decision.repair === "undone") return { verdict: change.risk === null ? "unchecked" : "unsupported", risk: change.risk, reason: change.reason };
  return { verdict, kind, risk, reason: sentence.isRemoved ? change.reason : reason };
}

const hasFailed = ({ standing }) => ["unsupported", "unjudged"].includes(standing.verdict);
const isDismissed = (sentence) => hasFailed(sentence) && Boolean(sentence.decision.dismissed);
const isUndone = ({ decision }) => decision.repair === "undone";
const isEdited = ({ decision }) => Boolean(decision.edited);
const hasOpenFlag = (sentence) => hasFailed(sentence) && !isDismissed(sentence) && !isUndone(sentence);
const hasOpenChange = ({ change, decision }) => Boolean(change) && !decision.repair && !decision.edited;
const isOpen = (sentence) => hasOpenFlag(sentence) || hasOpenChange(sentence);
const needsAttention = (summary) => summary.state === "attention";
const isUnchecked = (summary) => !summary.isChecked || summary.sentences.some((each) => each.standing.verdict === "unchecked");

function sentenceConcerns({ sentences }) {
  const total = sentences.filter((each) => !each.isRemoved && each.verdict !== "no-claim").length;
  const failed = (verdict) => sentences.filter((each) => hasOpenFlag(each) && each.standing.verdict === verdict).length;
  const which = (count) => (total === 1 ? "its only sentence" : `${count} of its ${total} sentences`);
  return [
    [failed("unsupported"), "Unsupported", (count) => `The detector finds no support in the source for ${which(count)}.`],
    [failed("unjudged"), "Unchecked", (count) => `The detector could not judge ${which(count)}.`],
    [sentences.filter(hasOpenChange).length, "Repaired", (count) => `${counted(count, "change")} by repair to accept or undo.`],
  ].filter(([count]) => count).map(([count, label, explain]) => ({ label, text: explain(count) }));
}

// A mark settles a concern about the whole summary. So does deciding on its sentences, but a
// summary that was cut short stays so until its last sentence is edited.
function isSettled(summary, { label }) {
  const { sentences } = summary;
  if (isMarked(summary)) return true;
  if (label === "Cut short") return sentences.filter((each) => !each.isRemoved).slice(-1).some(isEdited);
  return sentences.some((each) => isDecided(each.decision)) && !sentences.some(isOpen);
}

function riskOf(summary) {
  if (summary.final === summary.text) return summary.ratedRisk;
  const risks = summary.sentences.map((each) => each.standing.risk).filter((risk) => risk !== null);
  return isUnchecked(summary) || !risks.length ? null : Math.max(...risks);
}

function stateOf(summary) {
  if (summary.concerns.length) return "attention";
  const isOverruled = summary.sentences.some((each) => isDismissed(each) || isUndone(each) || isEdited(each));
  if (isOverruled || summary.ownConcerns.length) return "decided";
  return summary.isChecked ? "supported" : "unchecked";
}

// Sets all that follows from the review on the summary and its sentences.
function assess(summary) {
  const decisions = storedDecisions(summary);
  for (const sentence of summary.sentences) {
    sentence.decision = decisionIn(decisions, sentence);
    sentence.standing = verdictUnder(sentence, sentence.decision);
  }
  summary.final = finalText(summary, decisions);
  summary.mark = markOn(summary, summary.final);
  summary.concerns = [...sentenceConcerns(summary), ...summary.ownConcerns.filter((each) => !isSettled(summary, each))];
  summary.risk = riskOf(summary);
  summary.state = stateOf(summary);
}

allSummaries.forEach(assess);
