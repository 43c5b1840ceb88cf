// Finding words whatever their case, accents, quotation marks and dashes.

const MOST_MATCHES_SHOWN = 500;
const SNIPPET = { before: 24, length: 140 };

const plainCharacter = (character) =>
  character
    .replace(/[‘’‚‛ʼ′´]/, "'").replace(/[“”„‟″]/, '"').replace(/[‐-―−]/, "-")
    .normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}]/gu, "").replace("ς", "σ");

// `text` in plain characters, and a function from a place in that to the place in `text`.
function fold(text) {
  const shifts = [];
  let shift = 0;
  const plain = text.replace(/[^\0-\x7f]/gu, (character, at) => {
    const replacement = plainCharacter(character);
    if (replacement.length !== character.length) {
      shift += character.length - replacement.length;
      shifts.push([at + character.length - shift, shift]);
    }
    return replacement;
  });
  const placeOf = (place) => place + (shifts.findLast(([from]) => from <= place)?.[1] ?? 0);
  return { plain: plain.toLowerCase(), placeOf };
}

// A pattern for each word of the query, and for each "phrase in quotes".
function termsOf(query) {
  return [...fold(query).plain.matchAll(/"([^"]*)"|[^\s"]+/g)]
    .map(([word, phrase]) => (phrase ?? word).trim())
    .filter(Boolean)
    .map((term) => new RegExp(term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+")));
}

function* matchesIn(text, terms) {
  if (!terms.length) return;
  const { plain, placeOf } = fold(text);
  const longestFirst = terms.map((term) => term.source).sort((a, b) => b.length - a.length);
  let count = 0;
  for (const match of plain.matchAll(new RegExp(longestFirst.join("|"), "g"))) {
    const [start, end] = [match.index, match.index + match[0].length].map(placeOf);
    if (start < end) yield [start, end];
    if (++count === MOST_MATCHES_SHOWN) return;
  }
}

function markMatches(node, terms) {
  if (terms.length) wrapText(node, [...matchesIn(node.textContent, terms)], () => element("mark", {}));
  return node;
}

// The stretch round the first match in any of `texts`, or else the start of the first text.
function snippet(texts, terms) {
  for (const text of texts) {
    for (const [start] of matchesIn(text, terms)) {
      if (start <= SNIPPET.before) return text.slice(0, SNIPPET.length);
      const lead = text.slice(start - SNIPPET.before, start).replace(/^\S*\s/, "");
      return `…${lead}${text.slice(start, start + SNIPPET.length)}`;
    }
  }
  return texts[0].slice(0, SNIPPET.length);
}
