// A reader's decisions, and what they make of each row. The rules are those of validator/decisions.py and
// store/decisions.py, so that the page agrees with the report that the saved file will give.

const spansOf = (entry) => entry.edits.map(({ start, end, substitute }) => [start, end, substitute]);
const keyOf = (text, edits) => JSON.stringify([text, edits.map((edit) => edit.slice(0, 3))]);

const stored = new Map(data.stored.decisions.map((entry) => [keyOf(entry.original, spansOf(entry)), entry]));
const changes = recall(); // made in this browser; null undoes a stored decision
let decisions = new Map();
let isRemembered = true;

function recall() {
  try {
    const kept = JSON.parse(localStorage.getItem(data.storageKey)) ?? [];
    return new Map(kept.filter(([key, entry]) => entry?.real !== stored.get(key)?.real));
  } catch {
    return new Map(); // a browser may deny storage to a file
  }
}

function change(key, entry) {
  if (entry?.real === stored.get(key)?.real) changes.delete(key);
  else changes.set(key, entry);
  try {
    localStorage.setItem(data.storageKey, JSON.stringify([...changes]));
  } catch {
    isRemembered = false;
  }
  applyDecisions();
}

// `real` is null to undo.
function decide({ text }, flip, real) {
  const slice = slicer(text);
  const edits = flip.edits.map(([start, end, substitute, kind]) => {
    return { start, end, original: slice(start, end), substitute, kind };
  });
  change(keyOf(text, flip.edits), real === null ? null : { original: text, edits, real });
}

function decisionOn(example, flip) {
  if (!decisions.size) return undefined;
  flip.key ??= keyOf(example.text, flip.edits);
  return decisions.get(flip.key)?.real;
}

function swapsOf(text, edits) {
  const slice = slicer(text);
  return edits.map(([start, end, put]) => JSON.stringify([slice(start, end).toLowerCase(), put.toLowerCase()]));
}

// An acceptance holds for its own text. A rejection holds wherever the same swaps come together.
function isRejected(example, rejections) {
  const { found } = example;
  if (!found || !rejections.size) return false;
  const swaps = (found.swaps ??= swapsOf(example.text, found.edits));
  const isWithin = (rejected) => rejected.every((swap) => swaps.includes(swap));
  return swaps.some((swap) => rejections.get(swap)?.some(isWithin)) && decisionOn(example, found) !== true;
}

function stateOf(example, rejections) {
  const rejected = isRejected(example, rejections);
  const fault = (!rejected && example.found) || example.doubtful.find((flip) => decisionOn(example, flip));
  if (fault) return { standing: "broke", outcome: "broke", flip: fault };
  // The search ended at that flip, so nothing shows that the row would have held.
  if (rejected) return { standing: "unsettled", outcome: "rejected", flip: example.found };
  const { standing, doubtful, attacked } = example;
  if (doubtful.length) return { standing, outcome: "doubtful", flip: doubtful[0] };
  return { standing, outcome: standing === "unsettled" && !attacked ? "error" : standing, flip: null };
}

function applyDecisions() {
  decisions = new Map([...new Map([...stored, ...changes])].filter(([, entry]) => entry));
  const rejections = new Map(); // by their first swap
  for (const entry of decisions.values()) {
    if (entry.real || !entry.edits.length) continue;
    const swaps = swapsOf(entry.original, spansOf(entry));
    rejections.set(swaps[0], [...(rejections.get(swaps[0]) ?? []), swaps]);
  }
  for (const example of examples) example.now = stateOf(example, rejections);
}

applyDecisions();
