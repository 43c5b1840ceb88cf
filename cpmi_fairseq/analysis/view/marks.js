// The reviewer's marks: true for right and false for wrong. A mark holds only for the text it was given on.

const markName = (summary) => `cpmi-mark-1:${summary.markKey}`;
const isMark = (stored) => typeof stored?.summary === "string" && typeof stored.faithful === "boolean";

// Each is {summary, faithful}: one on the summary as it was given, and one on an edited text.
function marksOf(summary) {
  const stored = recall(markName(summary));
  return [stored && { summary: summary.text, faithful: stored === "right" }, entryOf(summary).mark].filter(isMark);
}

const markOn = (summary, text) => marksOf(summary).find((mark) => mark.summary === text)?.faithful;
const isMarked = (summary) => summary.mark !== undefined;

// `undefined` takes the mark away.
function setMark(summary, text, faithful) {
  if (text !== summary.text) updateEntry(summary, { mark: faithful === undefined ? undefined : { summary: text, faithful } });
  else remember(markName(summary), faithful === undefined ? null : faithful ? "right" : "wrong");
}
