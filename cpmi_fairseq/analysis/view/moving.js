// Moving between documents and flags, with the address and the history.

let chosen = null;

function showRow(row, place) {
  chosen?.node.setAttribute("aria-selected", "false");
  chosen = row;
  say("");
  dropSettledRows(row);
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
  const row = rowAt.get(address) ?? rowAt.get(typed) ?? null;
  if (row && !listed.includes(row)) {
    if (!hasTerms(row)) findBox.value = "";
    if (!passesFilter(row)) showMenu.selectedIndex = 0;
    refreshList();
  }
  showRow(row);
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

// Typing only narrows the list, and marks the matches in the open document.
function search() {
  refreshList();
  if (!chosen) return;
  reading.terms = terms;
  redrawSummaries();
  revealMatches();
}

function openFound() {
  const row = listed.find(isSought) ?? (listed.includes(chosen) ? chosen : listed[0]);
  if (!row) return;
  if (row !== chosen) openRow(row);
  leaveList();
}

function leaveList() {
  setListOpen(false);
  if (chosen) nodeAt(reading).focus({ preventScroll: true });
}
