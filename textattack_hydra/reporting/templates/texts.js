// A text with its edits marked. Every label and ellipsis is drawn by the style sheet, so that a selection
// copies exactly the text.

const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}\u2800]|(?![ \t\r\n])[\p{Cc}\p{Z}]/u;
// Emoji and several scripts are spelt with these, so they are marked only where an edit put them.
const JOINER = /[\u200c\u200d\ufe0e\ufe0f]/;
const NEAR = 140; // characters that stay in view on each side of an edit

const codeOf = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
const nameOf = (character) => `${codeOf(character)} ${data.characters[character] ?? ""}`.trim();

function revealed(text, isOdd = (character) => INVISIBLE.test(character) && !JOINER.test(character)) {
  const result = new DocumentFragment();
  let plain = "";
  for (const character of text) {
    if (isOdd(character)) {
      const odd = element("span", INVISIBLE.test(character) ? "invisible" : "lookalike", character);
      odd.dataset.code = codeOf(character);
      odd.title = nameOf(character);
      result.append(plain, odd);
      plain = "";
    } else plain += character;
  }
  result.append(plain);
  return result;
}

function oddIn(original, kind) {
  const isDisguise = (character) => kind === "lookalikes" && character > "\x7f" && !original.includes(character);
  return (character) => INVISIBLE.test(character) || isDisguise(character);
}

function removed(slice, [start, end]) {
  return element("del", "", ...(start < end ? [revealed(slice(start, end))] : []));
}

function inserted(slice, [start, end, substitute, kind]) {
  return element("ins", "", substitute && revealed(substitute, oddIn(slice(start, end), kind)));
}

// Of a long stretch without edits, only the ends stay in view.
function unchanged(text, head, tail) {
  const from = head && text.indexOf(" ", head) + 1;
  const to = tail ? text.lastIndexOf(" ", text.length - tail) : text.length;
  if ((head && !from) || to - from < 2 * NEAR) return [revealed(text)];
  const folded = element("span", "folded", element("span", "", revealed(text.slice(from, to))));
  folded.dataset.length = count(text.slice(from, to).trim().split(/\s+/).length, "word");
  return [revealed(text.slice(0, from)), folded, revealed(text.slice(to))];
}

function marked(text, edits, mark) {
  const slice = slicer(text);
  const result = element("p", "text");
  result.dir = "auto";
  let done = 0;
  edits.forEach((edit, place) => {
    result.append(...unchanged(slice(done, edit[0]), place ? NEAR : 0, NEAR), mark(slice, edit));
    done = edit[1];
  });
  result.append(...unchanged(slice(done), edits.length ? NEAR : 3 * NEAR, 0));
  return result;
}

function swaps(text, edits) {
  const slice = slicer(text);
  const swap = (edit) => element("span", "", removed(slice, edit), " → ", inserted(slice, edit));
  return element("span", "swaps", ...edits.map(swap));
}

// The names of the characters that an edit hides or disguises.
function oddCharacters(text, edits) {
  const slice = slicer(text);
  const found = edits.flatMap(([start, end, put, kind]) => [...put].filter(oddIn(slice(start, end), kind)));
  return [...new Set(found)].map(nameOf);
}
