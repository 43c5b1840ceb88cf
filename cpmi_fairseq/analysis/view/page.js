// Moving about the page: the overview, the address, the keys and the controls.

let chosen = null;
// What was open when the present search began.
let beforeSearch = null;

function showOverview() {
  const count = (passes) => allSummaries.filter(passes).length;
  const [total, flagged, unchecked] = [allSummaries.length, count(needsAttention), count((each) => !each.isChecked)];
  const of = (some) => `${whole(some)} of ${whole(total)} ${total > 1 ? "summaries" : "summary"}`;
  const reasons = concernLabels(allSummaries).map((label) => `${whole(count(hasConcern(label)))} ${label.toLowerCase()}`);
  const parts = [];
  if (flagged) {
    const need = `${of(flagged)} ${flagged > 1 ? "need" : "needs"} attention`;
    parts.push(element("b", { class: "attention" }, need), `: ${reasons.join(", ")}. `);
  }
  if (unchecked) parts.push(element("b", {}, "Not checked"), `: no verdict on ${of(unchecked)}.`);
  if (!parts.length) {
    parts.push(element("b", { class: "supported" }, "Nothing needs attention"), ": the detector finds support for every sentence.");
  }
  byId("overview").replaceChildren(element("span", {}, parts));
}

// Documents and their addresses

function showRow(row, place) {
  chosen?.node.setAttribute("aria-selected", "false");
  chosen = row;
  say("");
  if (!row) {
    list.removeAttribute("aria-activedescendant");
    return showNoDocument();
  }
  row.node.setAttribute("aria-selected", "true");
  list.setAttribute("aria-activedescendant", row.node.id);
  reveal(row.node, list);
  showDocument(row.item, terms, place);
  if (!place) revealMatches();
}

function openRow(row, { place, replace = false } = {}) {
  const isNew = row !== chosen;
  showRow(row, place);
  if (isNew) history[replace ? "replaceState" : "pushState"](null, "", `#${encodeURIComponent(row.address)}`);
}

function openAddress() {
  const typed = location.hash.slice(1);
  if (!typed) return openRow(listed[0] ?? rows[0], { replace: true });
  // Unlike decodeURIComponent, this lets a stray % through.
  const address = new URLSearchParams(`id=${typed.replace(/[+&]/g, encodeURIComponent)}`).get("id");
  showRow(rowAt.get(address) ?? rowAt.get(typed) ?? null);
  if (!chosen) say(`No document has the id “${address}”. Choose one from the list.`);
}

function stepDocument(step) {
  setListOpen(false);
  const row = listed.includes(chosen) ? listed[listed.indexOf(chosen) + step] : listed[0];
  if (row) openRow(row);
  else say(`This is the ${step > 0 ? "end" : "start"} of the list.`);
}

function stepFlag(step) {
  setListOpen(false);
  const inOrder = (items) => (step > 0 ? items : [...items].reverse());
  const isAhead = (flag) => step * (flag.system - reading.system || flag.sentence - reading.sentence) > 0;
  const here = chosen && inOrder(flagsOf(chosen.item)).find(isAhead);
  if (here) {
    say("");
    return chooseSentence(here, true);
  }
  const all = inOrder(listed);
  const after = all.indexOf(chosen) + 1;
  const isFlagged = (row) => row.item.summaries.some(needsAttention);
  const ahead = all.slice(after).find(isFlagged);
  const row = ahead ?? all.find(isFlagged);
  if (!row) return say("No listed document has a flag.");
  openRow(row, { place: inOrder(flagsOf(row.item))[0] });
  chooseSentence(reading, true);
  if (!ahead) say(`No flag is ${step > 0 ? "later" : "earlier"} in the list, so this is the ${step > 0 ? "first" : "last"} one.`);
}

function search() {
  const isFirstJump = !beforeSearch || beforeSearch === chosen;
  beforeSearch ??= chosen;
  refreshList();
  const row = listed.includes(chosen) ? chosen : (listed[0] ?? beforeSearch);
  // A search adds one step to the history, however many letters it has.
  if (row) openRow(row, { replace: !isFirstJump });
  if (!terms.length) beforeSearch = null;
}

// Marks

function showMarks(changed = listed) {
  const done = allSummaries.filter(isMarked).length;
  byId("progress").textContent = `${whole(done)} of ${whole(allSummaries.length)} marked`;
  byId("save").disabled = byId("clear").disabled = !done;
  // A row stays listed until the filter changes, so that the next one is still next.
  changed.forEach(drawRow);
  countFilters();
  showMarkButtons();
}

function toggleMark(summary, faithful) {
  setMark(summary, markOf(summary) === faithful ? undefined : faithful);
  showMarks([chosen]);
}

function clearMarks() {
  if (!confirm("Clear all the marks on this page? Files that you saved keep theirs.")) return;
  for (const summary of allSummaries) setMark(summary, undefined);
  showMarks();
}

// Keys and controls

function startSearch() {
  setListOpen(true);
  findBox.select();
}

const KEYS = {
  n: () => stepFlag(1),
  p: () => stepFlag(-1),
  j: () => stepDocument(1),
  k: () => stepDocument(-1),
  r: () => chosen && toggleMark(chosen.item.summaries[reading.system], true),
  w: () => chosen && toggleMark(chosen.item.summaries[reading.system], false),
  t: () => byId("figures-label").hidden || figuresBox.click(),
  "/": startSearch,
  "?": () => byId("help").showModal(),
  escape: hideFigures,
};

addEventListener("keydown", (event) => {
  const act = KEYS[event.key?.toLowerCase()];
  if (!act || hasModifier(event) || event.target === findBox || byId("help").open) return;
  event.preventDefault();
  act();
});
list.addEventListener("keydown", (event) => {
  const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 };
  const row = listed[positionAfter(event, listed.indexOf(chosen), listed.length, steps)];
  if (row) openRow(row);
  if (event.key === "Enter") leaveList();
});

function leaveList() {
  setListOpen(false);
  if (chosen) nodeAt(reading).focus({ preventScroll: true });
}

findBox.addEventListener("input", search);
findBox.addEventListener("change", () => { beforeSearch = null; });
findBox.addEventListener("keydown", (event) => event.key === "Enter" && leaveList());
sortMenu.addEventListener("change", () => {
  refreshList();
  if (chosen) reveal(chosen.node, list);
});
showMenu.addEventListener("change", () => {
  refreshList();
  if (listed.length && !listed.includes(chosen)) openRow(listed[0]);
  else if (chosen) reveal(chosen.node, list);
});
for (const id of ["figures", "differences"]) byId(id).addEventListener("change", redrawDocument);
for (const [id, act] of Object.entries({
  "next-flag": KEYS.n,
  next: KEYS.j,
  previous: KEYS.k,
  save: saveMarks,
  clear: clearMarks,
  "open-help": KEYS["?"],
  "close-help": () => byId("help").close(),
  "open-list": () => setListOpen(!document.body.classList.contains("listing")),
})) byId(id).addEventListener("click", act);
addEventListener("popstate", openAddress);
addEventListener("storage", () => {
  loadMarks();
  showMarks();
});

// Start

byId("differences-label").hidden = !isComparison;
byId("figures-label").hidden = !allSummaries.some((summary) => summary.trace.tokens);
byId("next-flag").hidden = !allSummaries.some(needsAttention);
loadMarks();
showOverview();
refreshList();
showMarks([]);
openAddress();
