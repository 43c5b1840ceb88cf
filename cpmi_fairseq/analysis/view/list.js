// The list of documents: its filters, its orders and its rows.

const [list, findBox, showMenu, sortMenu] = ["documents", "find", "show", "sort"].map(byId);
const STATES = ["supported", "decided", "unchecked", "attention"];

const concernLabels = (summaries) => [...new Set(summaries.flatMap((each) => each.concerns.map(({ label }) => label)))];
const hasConcern = (label) => (summary) => summary.concerns.some((concern) => concern.label === label);
const wasChanged = (summary) => summary.sentences.some((each) => each.change);
const hasDecision = (summary) => summary.state === "decided" || decisionsOf(summary).length > 0;

// Taken from the summaries as they were given, since any decision may be taken back.
const givenLabels = [...new Set(allSummaries.flatMap((summary) => {
  const sentences = summary.sentences.map((each) => ({ ...each, decision: {}, standing: verdictUnder(each, {}) }));
  return [...sentenceConcerns({ sentences }), ...summary.ownConcerns].map(({ label }) => label);
}))];

// A document is listed if any of its summaries passes.
const filters = [
  ["All", () => true],
  ...(givenLabels.length ? [["Needs attention", needsAttention]] : []),
  ...givenLabels.map((label) => [label, hasConcern(label)]),
  ...(allSummaries.some(wasChanged) ? [["Changed by repair", wasChanged]] : []),
  ["Not checked", isUnchecked],
  ["Supported", (summary) => summary.state === "supported"],
  ["Decided", hasDecision],
  ["Not yet marked", (summary) => !isMarked(summary)],
  ["Marked right", (summary) => summary.mark === true],
  ["Marked wrong", (summary) => summary.mark === false],
].map(([label, passes]) => ({ label, passes, option: element("option", { value: label }) }));

function highest(item, field) {
  const values = item.summaries.map((summary) => summary[field]).filter((value) => value !== null);
  return values.length ? Math.max(...values) : null;
}

const stateRank = (item) => Math.max(...item.summaries.map((summary) => STATES.indexOf(summary.state)));

// Only figures that the page has are offered.
function ordersBy(field, label, format) {
  const ofEachSystem = content.systems.map((system, index) => ({
    label: `${label}: ${system.name}`, format, value: (item) => item.summaries[index][field],
  }));
  return [{ label, format, value: (item) => highest(item, field) }, ...(isComparison ? ofEachSystem : [])]
    .filter((order) => content.documents.some((item) => order.value(item) !== null));
}

const riskFigure = { figure: (item) => highest(item, "risk"), format: percent };
const orders = [
  ...(givenLabels.length || allSummaries.some((summary) => summary.isChecked)
    ? [{ label: "Attention first", value: (item) => 2 * stateRank(item) + (highest(item, "risk") ?? 0), ...riskFigure }]
    : []),
  { label: "Input order", value: () => 0, ...riskFigure },
  ...ordersBy("risk", "Risk", percent),
  ...ordersBy("meanEntropy", "Uncertainty", nats),
  ...(isComparison ? [{ label: "Difference", format: percent, value: (item) => item.difference }] : []),
];

// An id that recurs gets the addresses id, id~2, id~3.
const rowAt = new Map();
const rows = content.documents.map((item, index) => {
  let address = item.id;
  for (let count = 2; rowAt.has(address); count++) address = `${item.id}~${count}`;
  const node = element("li", { role: "option", id: `row-${index + 1}`, "aria-selected": "false" });
  const row = { item, address, node };
  node.addEventListener("click", () => {
    openRow(row);
    setListOpen(false);
  });
  rowAt.set(address, row);
  return row;
});
let listed = [];
let terms = [];

function textsOf({ summaries, text, reference }) {
  const worstFirst = [...summaries].sort((a, b) => STATES.indexOf(b.state) - STATES.indexOf(a.state));
  return [...worstFirst.map((summary) => summary.final), text ?? "", reference ?? ""];
}

function hasTerms(row) {
  if (!terms.length) return true;
  row.searched ??= fold([row.item.id, ...textsOf(row.item)].join("\n")).plain;
  return terms.every((term) => term.test(row.searched));
}

const passesFilter = (row) => row.item.summaries.some(filters[showMenu.selectedIndex].passes);
const isSought = (row) => terms.length > 0 && fold(row.item.id).plain === fold(findBox.value.trim()).plain;

function refreshList() {
  const order = orders[sortMenu.selectedIndex];
  terms = termsOf(findBox.value);
  listed = rows.filter((row) => passesFilter(row) && hasTerms(row));
  for (const row of listed) row.value = isSought(row) ? Number.MAX_VALUE : (order.value(row.item) ?? -1);
  listed.sort((a, b) => b.value - a.value);
  list.replaceChildren();
  for (const row of listed) list.append(drawRow(row));
  showCount();
}

// A row that no longer passes stays while it is open, so that the next one is still next.
function dropSettledRows(open) {
  const stays = (row) => row === open || passesFilter(row);
  for (const row of listed) if (!stays(row)) row.node.remove();
  listed = listed.filter(stays);
  showCount();
}

function showCount() {
  byId("count").textContent = listed.length ? `${whole(listed.length)} of ${counted(rows.length, "document")}` : "No document matches.";
}

function drawRow({ item, node }) {
  const order = orders[sortMenu.selectedIndex];
  const figure = (order.figure ?? order.value)(item);
  const state = STATES[stateRank(item)];
  const label = concernLabels(item.summaries).join(", ") || VERDICTS[state];
  node.replaceChildren(
    markMatches(element("b", { dir: "auto" }, item.id), terms),
    element("span", { class: "given" }, givenMarks(item)),
    element("span", { class: `state ${state}` }, label),
    element("span", { class: "quiet figure" }, figure !== null && order.format(figure)),
    markMatches(element("span", { class: "quiet snippet", dir: "auto" }, snippet(textsOf(item), terms)), terms),
  );
  return node;
}

function givenMarks(item) {
  if (!item.summaries.some(isMarked)) return [];
  return item.summaries.map((summary) => {
    const [kind, sign] = !isMarked(summary) ? ["unmarked", "·"] : summary.mark ? ["right", "✓"] : ["wrong", "✗"];
    return element("span", { class: kind, role: "img", "aria-label": kind }, isComparison ? sign : `${sign} ${kind}`);
  });
}

function countFilters() {
  for (const { label, passes, option } of filters) {
    option.textContent = `${label} (${whole(rows.filter((row) => row.item.summaries.some(passes)).length)})`;
  }
}

// On a narrow screen the list takes the place of the document.
function setListOpen(isOpen) {
  document.body.classList.toggle("listing", isOpen);
  byId("open-list").setAttribute("aria-expanded", isOpen);
}

showMenu.append(...filters.map((filter) => filter.option));
sortMenu.append(...orders.map((order) => element("option", {}, order.label)));
