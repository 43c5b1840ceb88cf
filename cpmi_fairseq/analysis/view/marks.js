// The reviewer's marks: true for right and false for wrong, by each summary's key.

// One entry a mark, so that two tabs never overwrite each other's work.
const MARK_PREFIX = "cpmi-mark-1:";
const marks = new Map();

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("storage-warning").hidden = false;
  }
}

function loadMarks() {
  withStorage((storage) => {
    for (const { key } of allSummaries) {
      const stored = storage.getItem(MARK_PREFIX + key);
      if (stored === null) marks.delete(key);
      else marks.set(key, stored === "right");
    }
  });
}

// `undefined` takes the mark away.
function setMark({ key }, faithful) {
  if (faithful === undefined) {
    marks.delete(key);
    withStorage((storage) => storage.removeItem(MARK_PREFIX + key));
  } else {
    marks.set(key, faithful);
    withStorage((storage) => storage.setItem(MARK_PREFIX + key, faithful ? "right" : "wrong"));
  }
}

const markOf = (summary) => marks.get(summary.key);
const isMarked = (summary) => marks.has(summary.key);

// A summary that several systems wrote is one label.
function labelRows() {
  const rows = new Map();
  for (const item of content.documents) {
    item.summaries.forEach((summary, index) => {
      if (!isMarked(summary) || rows.has(summary.key)) return;
      const id = isComparison ? `${item.id}-${content.systems[index].name}` : item.id;
      rows.set(summary.key, { id, document: item.text, summary: summary.text, faithful: markOf(summary) });
    });
  }
  return [...rows.values()];
}

function saveMarks() {
  const lines = labelRows().map((row) => `${JSON.stringify(row)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: "marks.jsonl" }).click();
}
