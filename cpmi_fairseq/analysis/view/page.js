// The keys and the controls, and the start.

// After a mark or a decision on these rows' summaries.
function showReview(changed = rows) {
  for (const row of changed) {
    row.item.summaries.forEach(assess);
    row.searched = undefined;
    if (listed.includes(row)) drawRow(row);
  }
  countFilters();
  showOverview();
  showHeadings();
}

// A document that the page holds twice has one review.
const showOpenReview = () => showReview(rows.filter((row) => row.item.id === chosen.item.id));

function showWholeReview() {
  showReview();
  refreshList();
  redrawSummaries();
}

function toggleMark(system, faithful) {
  const summary = chosen.item.summaries[system];
  setMark(summary, summary.final, summary.mark === faithful ? undefined : faithful);
  showOpenReview();
}

function clearReview() {
  if (!confirm("Clear all the marks, decisions and edits on this page? Files that you saved keep theirs.")) return;
  for (const summary of allSummaries) {
    setMark(summary, summary.text, undefined);
    if (recall(entryName(summary)) !== null) remember(entryName(summary), "{}");
  }
  showWholeReview();
}

function startSearch() {
  setListOpen(true);
  findBox.select();
}

const KEYS = {
  n: () => stepFlag(1),
  p: () => stepFlag(-1),
  j: () => stepDocument(1),
  k: () => stepDocument(-1),
  t: () => byId("figures-label").hidden || figuresBox.click(),
  "/": startSearch,
  "?": () => byId("help").showModal(),
  escape: hideFigures,
};

const REVIEW_KEYS = {
  r: () => toggleMark(reading.system, true),
  w: () => toggleMark(reading.system, false),
  ...Object.fromEntries(CHOICES.map((choice) => [choice.key, () => act(choice, { ...reading })])),
};

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(KEYS[key] || REVIEW_KEYS[key]) || hasModifier(event) || takesKeys(event.target) || byId("help").open) return;
  event.preventDefault();
  // A key that is held would undo itself, and a summary under the list cannot be judged.
  const isInSight = chosen && getComputedStyle(summariesPane).visibility === "visible";
  if (KEYS[key]) KEYS[key]();
  else if (isInSight && !event.repeat) REVIEW_KEYS[key]();
});
list.addEventListener("keydown", (event) => {
  const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 };
  const row = listed[positionAfter(event, listed.indexOf(chosen), listed.length, steps)];
  if (row) openRow(row);
  if (event.key === "Enter") leaveList();
});

findBox.addEventListener("input", search);
findBox.addEventListener("keydown", (event) => event.key === "Enter" && openFound());
sortMenu.addEventListener("change", () => {
  refreshList();
  if (chosen) reveal(chosen.node, list);
});
showMenu.addEventListener("change", () => {
  refreshList();
  if (listed.length && !listed.includes(chosen)) openRow(listed[0]);
  else if (chosen) reveal(chosen.node, list);
});
for (const id of ["figures", "differences"]) byId(id).addEventListener("change", () => redrawSummaries());
for (const [id, onClick] of Object.entries({
  "next-flag": KEYS.n,
  next: KEYS.j,
  previous: KEYS.k,
  save: once(saveReview),
  load: once(() => byId("review-file").click()),
  clear: clearReview,
  "open-help": KEYS["?"],
  "close-help": () => byId("help").close(),
  "open-list": once(() => setListOpen(!document.body.classList.contains("listing"))),
})) byId(id).addEventListener("click", onClick);
byId("review-file").addEventListener("change", async ({ target }) => {
  if (!target.files.length) return;
  const outcome = await loadReview(target.files[0]);
  // Otherwise choosing the same file again would be no change.
  target.value = "";
  showWholeReview();
  say(outcome);
});
addEventListener("popstate", openAddress);
// Loading a file in another tab changes many entries at once.
let pendingRedraw = null;
addEventListener("storage", (event) => {
  forget(event.key);
  clearTimeout(pendingRedraw);
  pendingRedraw = setTimeout(() => {
    showReview();
    if (!summariesPane.querySelector("textarea")) redrawSummaries();
  }, 50);
});

// Start

byId("differences-label").hidden = !isComparison;
byId("figures-label").hidden = !allSummaries.some((summary) => summary.trace.tokens);
byId("next-flag").hidden = !givenLabels.length;
adoptEarlierReviews();
showWholeReview();
openAddress();
