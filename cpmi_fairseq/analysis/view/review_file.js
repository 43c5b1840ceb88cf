// Saving the review as one file, and loading it back. detection/reviews.py reads the same file.

class UnreadableReview extends Error {}

const onOneLine = (text) => text.trim().split(/\s+/).join(" ");
const decisionsOf = (summary) => summary.sentences.map((each) => each.decision).filter(isDecided);

// Each row is a result record with the final summary. A summary that several systems wrote is one row.
function reviewRows() {
  const rows = new Map();
  for (const item of content.documents) {
    item.summaries.forEach((summary, system) => {
      if (rows.has(summary.key)) return;
      const marks = marksOf(summary).filter((mark) => [summary.text, summary.final].includes(mark.summary));
      rows.set(summary.key, {
        ...content.stamps.result,
        id: isComparison ? `${item.id}-${content.systems[system].name}` : item.id,
        index: rows.size,
        summary: summary.final,
        document: item.text ?? undefined,
        files: item.files ?? undefined,
        reference: item.reference ?? undefined,
        reviewed: { ...content.stamps.review, key: summary.key, source: item.digest, decisions: decisionsOf(summary), marks },
      });
    });
  }
  return [...rows.values()];
}

function saveReview() {
  // JSON leaves these raw, but terminals obey them or readers split lines at them.
  const unsafe = /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
  const lines = reviewRows().map((row) => `${JSON.stringify(row).replace(unsafe, codeOf)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: "review.jsonl" }).click();
}

// A row of a saved review, or of a file of marks: {id, document, summary, faithful}.
function checkedRow(line, number) {
  const refuse = (why) => { throw new UnreadableReview(`line ${number} ${why}`); };
  const row = parsedOrNull(line);
  if (typeof row?.summary !== "string" || typeof row.id !== "string") refuse("is damaged, or is not from a saved review");
  if (isMark(row) && !row.reviewed) return { ...row, reviewed: { decisions: [], marks: [{ summary: row.summary, faithful: row.faithful }] } };
  const { format, version, decisions, marks } = row.reviewed ?? {};
  if (format !== content.stamps.review.format) refuse("is not from a saved review");
  if (version > content.stamps.review.version) refuse("is from a newer version. Upgrade cpmi-fairseq and make the page again");
  const isListOf = (items, isItem) => Array.isArray(items) && items.every(isItem);
  if (!(Number.isInteger(version) && version > 0 && isListOf(decisions, isDecision) && isListOf(marks, isMark))) refuse("is damaged");
  return row;
}

function checkedRows(text) {
  const rows = text.split("\n").flatMap((line, index) => (line.trim() ? [checkedRow(line, index + 1)] : []));
  if (!rows.length) throw new UnreadableReview("it is empty");
  return rows;
}

// For a summary that is itself the final text of a review, only dismissals and the mark still apply.
function carriedOver(summary, dismissed, faithful) {
  const left = dismissed.map(onOneLine);
  const decisions = summary.sentences.filter(({ verdict, text }) => {
    const place = ["unsupported", "unjudged"].includes(verdict) ? left.indexOf(onOneLine(text)) : -1;
    return place >= 0 && left.splice(place, 1);
  }).map(({ start, text }) => ({ start, was: text, now: text, dismissed: true }));
  return { summary, decisions, marks: [{ summary: summary.text, faithful }].filter(isMark) };
}

// What a row holds for each of the page's summaries that it is about.
function workIn(row, items) {
  const { key, source, decisions, marks } = row.reviewed;
  const same = items.filter((item) => [undefined, item.digest].includes(source));
  const reviewed = same.flatMap((item) => item.summaries).filter((each) => each.key === key && finalText(each, decisions) === row.summary);
  if (reviewed.length) return reviewed.map((summary) => ({ summary, decisions, marks }));
  const dismissed = decisions.filter((each) => each.dismissed).map((each) => each.now);
  const faithful = marks.find((mark) => mark.summary === row.summary)?.faithful;
  return same
    .filter(({ id }) => row.id === id || row.id.startsWith(`${id}-`))
    .flatMap((item) => item.summaries.filter((each) => each.text.trim() === row.summary.trim()))
    .map((summary) => carriedOver(summary, dismissed, faithful));
}

function overrules({ summary, decisions, marks }) {
  const differ = (a, b) => isDecided(a) && isDecided(b) && ["now", "repair", "dismissed"].some((name) => a[name] !== b[name]);
  return summary.sentences.some((each) => differ(each.decision, decisionIn(decisions, each)))
    || marks.some((mark) => markOn(summary, mark.summary) === !mark.faithful);
}

// What was decided here, and of which the file says nothing, stays.
function adopt({ summary, decisions, marks }) {
  for (const sentence of summary.sentences) {
    const decision = decisionIn(decisions, sentence);
    if (isDecided(decision)) decide(summary, sentence, decision);
  }
  for (const mark of marks) setMark(summary, mark.summary, mark.faithful);
}

// The entry is written even if it is empty, so that what is then taken back does not return.
function adoptEarlierReviews() {
  for (const summary of allSummaries.filter((each) => each.earlier && recall(entryName(each)) === null)) {
    const work = carriedOver(summary, summary.earlier.dismissed, summary.earlier.faithful);
    if (!work.decisions.length && !work.marks.length) continue;
    updateEntry(summary, {});
    if (!overrules(work)) adopt(work);
  }
}

// Returns a line for the reviewer. Nothing changes unless all of the file can be read.
async function loadReview(file) {
  let rows;
  try {
    rows = checkedRows(await file.text());
  } catch (error) {
    return `${file.name} was not loaded: ${error instanceof UnreadableReview ? error.message : "it cannot be read"}. Your review is as it was.`;
  }
  const itemsWith = new Map(content.documents.map((item) => [item.text, []]));
  for (const item of content.documents) itemsWith.get(item.text).push(item);
  const found = rows.map((row) => workIn(row, itemsWith.get(row.document ?? null) ?? [])).filter((work) => work.length);
  const clashes = found.filter((work) => work.some(overrules)).length;
  if (clashes && !confirm(`The file disagrees with your review of ${counted(clashes, "summary", "summaries")}. Take the file's side?`)) {
    return `${file.name} was not loaded. Your review is as it was.`;
  }
  found.flat().forEach(adopt);
  const others = rows.length - found.length;
  const leftOut = others ? ` Left out ${whole(others)} whose source or text is not on this page.` : "";
  return `Loaded ${counted(found.length, "summary", "summaries")} from ${file.name}.${leftOut}`;
}
