// A summary's final text. Outside the sentences that the reviewer changed, it keeps every byte.

const ONLY_A_MARKER = /^[\s>]*(?:[-*+•–]|#{1,6}|\(?(?:\d{1,3}|[a-z])[.)])?\s*(?:\[[ xX]\]\s*)?$/;
const UNDERLINE = /^[ \t]*(?:=+|--+)[ \t]*(?:\r?\n|$)/;

// layout.py describes the pieces of `layout`.
function finalText({ layout, sentences }, decisions) {
  const textAt = (place) => textUnder(sentences[place], decisionIn(decisions, sentences[place]));
  const isBack = (piece) => piece.sentence !== undefined && textAt(piece.sentence);
  let before = "";
  const cuts = [];
  for (const { sentence, text, heads } of layout.flatMap((piece) => (piece.restored?.some(isBack) ? piece.restored : piece))) {
    const now = sentence !== undefined ? textAt(sentence) : !heads || heads.some(textAt) ? text : "";
    const was = text ?? sentences[sentence].text;
    if (!now) cuts.push([before.length, before.length + was.length]);
    before += now || was;
  }
  let after = "";
  for (const [start, end] of cuts.reverse()) [before, after] = closedUp(before.slice(0, start), before.slice(end) + after);
  return before + after;
}

// The texts on each side of a cut. What stood alone on its line takes the line and its markers along.
function closedUp(before, after) {
  const lineEnd = after.match(/^[ \t]*(\r?\n|$)/);
  if (!lineEnd) return [before, after.replace(/^[ \t]+/, "")];
  const earlier = before.slice(0, before.lastIndexOf("\n") + 1);
  if (!ONLY_A_MARKER.test(before.slice(earlier.length))) return [before.replace(/[ \t]+$/, ""), after];
  const later = after.slice(lineEnd[0].length).replace(before === earlier ? UNDERLINE : "", "");
  if (!later.trim()) return [earlier.trimEnd(), earlier.trim() ? lineEnd[1] + later : ""];
  const followsBlank = /(^|\n[ \t\r]*\n)$/.test(earlier);
  return [earlier, followsBlank ? later.replace(/^(?:[ \t]*\r?\n)+/, "") : later];
}
