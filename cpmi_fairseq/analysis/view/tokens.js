// The layer of token figures: a bar under each token, and its figures in plain words.

const FULL_BAR_NATS = 6;
const tooltip = byId("tooltip");
const figuresBox = byId("figures");
let described = null;

const nats = (value) => `${decimal(value)} nats`.replace("-", "−");

function chance(logarithm) {
  const share = logarithm === "-inf" ? 0 : Math.exp(logarithm);
  return share < 0.01 ? "under 1%" : share > 0.99 ? "over 99%" : percent(share);
}

function choices(entropy) {
  const count = Math.round(Math.exp(entropy));
  return count < 2 ? "Nearly sure" : `Like a choice among ${whole(count)} equally likely tokens`;
}

const FIGURES = {
  entropy: ["Uncertainty", (value) => `${choices(value)} (entropy ${nats(value)})`],
  logprob: ["Chance", (value) => `The summarizer gave it ${chance(value)} (log p ${nats(value)})`],
  rank: ["Rank", (value) => `Number ${whole(value)} among the tokens that could stand here`],
  lm_logprob: ["Without the source", (value) => `It would get ${chance(value)} (log q ${nats(value)})`],
  gated: ["Gate", (open) => (open
    ? "Open: wording that is likely even without the source was held back here"
    : "Shut: what is likely without the source played no part here")],
  score: ["Score", (value) => `${nats(value)}; the search prefers higher scores`],
  normalized_score: ["Rescaled score", (value) => `${nats(value)}, once all tokens' chances add up to 1`],
};

function tokenNode(text, indices, word, trace) {
  const token = element("span", { class: "token", tabindex: "-1" }, text);
  const entropy = Math.max(0, ...indices.map((index) => trace.entropy?.[index] ?? 0));
  token.style.setProperty("--level", Math.min(1, entropy / FULL_BAR_NATS));
  token.classList.toggle("gated", indices.some((index) => trace.gated?.[index]));
  const show = () => described === token || showFigures(token, indices, word, trace);
  // Not mouseenter, which also fires when the keyboard scrolls text under a resting pointer.
  token.addEventListener("mousemove", show);
  token.addEventListener("focus", show);
  for (const name of ["mouseleave", "blur"]) {
    token.addEventListener(name, () => described === token && hideFigures());
  }
  return token;
}

function showFigures(token, indices, word, trace) {
  hideFigures();
  const row = (label, lines) => [element("dt", {}, label), element("dd", {}, lines.map((line) => element("p", {}, line)))];
  const rows = Object.entries(FIGURES)
    .filter(([field]) => indices.length && trace[field])
    .map(([field, [label, explain]]) => row(label, indices.map((index) => explain(trace[field][index]))));
  if (word.probability !== undefined) {
    rows.push(row("Word's risk", [`${percent(word.probability)} that the source does not support it`]));
  }
  if (!rows.length) return;
  const parts = indices.length > 1 && quiet(` is written as ${indices.length} tokens`);
  tooltip.replaceChildren(element("p", {}, element("b", { dir: "auto" }, token.textContent), parts), element("dl", {}, rows));
  described = token;
  token.setAttribute("aria-describedby", tooltip.id);
  tooltip.hidden = false;
  placeTooltip();
}

function hideFigures() {
  tooltip.hidden = true;
  described?.removeAttribute("aria-describedby");
  described = null;
}

function placeTooltip() {
  if (!described) return;
  const gap = 8;
  const box = described.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const fitsBelow = box.bottom + gap + tooltip.offsetHeight <= clientHeight;
  const top = fitsBelow ? box.bottom + gap : box.top - gap - tooltip.offsetHeight;
  tooltip.style.top = `${Math.max(gap, top)}px`;
  tooltip.style.left = `${Math.max(gap, Math.min(box.left, clientWidth - tooltip.offsetWidth - gap))}px`;
}

function moveBetweenTokens(event, card) {
  if (!event.target.closest(".sentence")) return;
  const tokens = [...card.querySelectorAll(".token")];
  const position = tokens.indexOf(event.target);
  if (position >= 0) tokens[positionAfter(event, position, tokens.length, { ArrowLeft: -1, ArrowRight: 1 })]?.focus();
  else if (event.key === "ArrowRight" && !hasModifier(event)) event.target.querySelector(".token")?.focus();
}

function tokenTotals(summary) {
  if (summary.meanEntropy === null) return "This summary has no token figures.";
  const gate = summary.gatedShare === null ? "" : ` The gate was open at ${percent(summary.gatedShare)} of the tokens.`;
  return `Mean uncertainty (entropy): ${nats(summary.meanEntropy)}.${gate}`;
}

addEventListener("scroll", placeTooltip, true);
