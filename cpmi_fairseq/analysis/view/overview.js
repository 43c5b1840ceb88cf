// The top line: what needs attention, what repair changed, and what the reviewer decided.

function attentionParts() {
  const count = (passes) => allSummaries.filter(passes).length;
  const [flagged, unchecked] = [count(needsAttention), count((each) => !each.isChecked)];
  const of = (some) => `${whole(some)} of ${counted(allSummaries.length, "summary", "summaries")}`;
  const reasons = concernLabels(allSummaries).map((label) => `${whole(count(hasConcern(label)))} ${label.toLowerCase()}`);
  const parts = [];
  if (flagged) {
    const need = `${of(flagged)} ${flagged > 1 ? "need" : "needs"} attention`;
    parts.push(element("b", { class: "attention" }, need), `: ${reasons.join(", ")}. `);
  }
  if (unchecked) parts.push(element("b", {}, "Not checked"), `: no verdict on ${of(unchecked)}. `);
  if (parts.length) return parts;
  const why = allSummaries.every((each) => each.state === "supported") ? ": the detector finds support for every sentence" : "";
  return [element("b", { class: "supported" }, "Nothing needs attention"), `${why}. `];
}

// As in "2 corrected, 1 removed".
function tallied(names) {
  return [...new Set(names)].map((name) => `${whole(names.filter((each) => each === name).length)} ${name}`).join(", ");
}

function showOverview() {
  const sentences = allSummaries.flatMap((summary) => summary.sentences);
  const changes = sentences.filter((each) => each.change).map((each) => actionOf(each.change).verb);
  const decisions = sentences.map((each) => decisionNames(each).at(-1)?.toLowerCase()).filter(Boolean);
  byId("overview").replaceChildren(element(
    "span", {}, attentionParts(),
    changes.length > 0 && `Repair made ${counted(changes.length, "change")}: ${tallied(changes)}. `,
    decisions.length > 0 && `Decided: ${tallied(decisions)}.`,
  ));
  byId("progress").textContent = `${whole(allSummaries.filter(isMarked).length)} of ${whole(allSummaries.length)} marked`;
  byId("next-flag").disabled = !allSummaries.some(needsAttention);
}
