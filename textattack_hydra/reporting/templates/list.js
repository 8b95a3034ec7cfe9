// The filtered list of examples. The address holds the filters and the chosen example, and nothing else does.

const PAGE = 10; // only so many cards are drawn at a time, which keeps a report of many rows quick
const MOST_DRAWN = 200; // to reach a linked example; one that lies further down is put first
const CONTROLS = ["search", "outcome", "kind", "class"];
const GROUPS = {
  broke: "Breaks, the smallest first",
  doubtful: "Doubtful flips, which a reader may not accept and which are not counted as faults",
  rejected: "Breaks that you rejected",
  held: "Rows that held",
  unsettled: "Rows that neither broke nor held",
  wrong: "Rows that the model got wrong before any edit",
  exempt: "Rows of a class that was not attacked",
  error: "Rows that ended in an error",
};
const EVERY_INVISIBLE = new RegExp(INVISIBLE, "gu");

let address = new URLSearchParams();
let matches = [];
let cards = [];

const plain = (text) => text.replace(/[^\S\ufeff]+/g, " ").replace(EVERY_INVISIBLE, "").toLowerCase();

function searchable(example) {
  const { id, context, text } = example;
  example.searchable ??= [id, context ?? "", text, ...flipsOf(example).map((flip) => edited(text, flip.edits))]
    .map(plain)
    .join("\n");
  return example.searchable;
}

const showsKind = ({ now }, kind) => Boolean(now.flip?.edits.some((edit) => edit[3] === kind));

function changesWord({ text, now }, word) {
  const slice = slicer(text);
  return now.outcome === "broke" && now.flip.edits.some(([start, end]) => slice(start, end).toLowerCase() === word);
}

function matching() {
  const [search, outcome, kind, label, word] = [...CONTROLS, "word"].map((name) => address.get(name));
  const phrase = plain(search ?? "").trim();
  const found = examples.filter(
    (example) =>
      (!outcome || example.now.outcome === outcome || example.now.standing === outcome) &&
      (!label || labelsOf(example).includes(label)) &&
      (!kind || showsKind(example, kind) || (example.now.outcome === "broke" && example.brokenBy.includes(kind))) &&
      (!word || changesWord(example, word)) &&
      (!phrase || searchable(example).includes(phrase)),
  );
  // The sort is stable, so ties keep the data's order.
  const ranks = [...outcomes.keys()];
  for (const example of found) example.group = example.now.outcome;
  return found.sort(
    (a, b) =>
      ranks.indexOf(a.group) - ranks.indexOf(b.group) ||
      (kind ? showsKind(b, kind) - showsKind(a, kind) : 0) ||
      (a.now.flip?.edits.length ?? 0) - (b.now.flip?.edits.length ?? 0) ||
      (b.now.flip?.validity ?? 1) - (a.now.flip?.validity ?? 1),
  );
}

function describeFilters() {
  const names = { search: "containing", outcome: "with the outcome", kind: "of the kind", class: "of the class" };
  return Object.entries({ ...names, word: "broken by changing" })
    .filter(([name]) => address.get(name))
    .map(([name, words]) => `${words} “${(name === "outcome" && outcomes.get(address.get(name))) || address.get(name)}”`)
    .join(", ");
}

// Returns the first card that it drew.
function showMore(size = PAGE) {
  const drawn = cards.length;
  for (const example of matches.slice(drawn, drawn + size)) {
    if (example.group !== cards.at(-1)?.example.group) byId("list").append(element("h3", "", GROUPS[example.group]));
    cards.push(byId("list").appendChild(card(example)));
  }
  const [filters, rest] = [describeFilters(), matches.length - cards.length];
  const listed = `${thousands(cards.length)} of ${count(matches.length, "row")}`;
  byId("found").textContent = `Showing ${listed}${filters && ` ${filters}`}.`;
  byId("left-out").textContent = rest ? `This print leaves out ${count(rest, "more row")} of the list.` : "";
  byId("more").hidden = !rest;
  byId("clear").hidden = !filters;
  byId("export").disabled = !matches.length;
  return cards[drawn];
}

// Returns the card of the example that the address names, if it names one.
function showList() {
  [matches, cards] = [matching(), []];
  const chosen = examples.find((example) => String(example.row) === address.get("example"));
  let place = matches.indexOf(chosen);
  if (chosen && (place < 0 || place >= MOST_DRAWN)) {
    chosen.group = chosen.now.outcome;
    [matches, place] = [[chosen, ...matches.filter((example) => example !== chosen)], 0];
  }
  byId("list").replaceChildren();
  showMore(PAGE * Math.ceil((Math.max(place, 0) + 1) / PAGE));
  return cards[place];
}

function writeAddress(method) {
  try {
    history[method](null, "", `#${address}`);
  } catch {
    // A sandboxed preview has no address to write, and the filters still work.
  }
}

function choose(shown) {
  shown.focus({ preventScroll: true });
  shown.scrollIntoView({ block: "nearest" });
  address.set("example", shown.example.row);
  writeAddress("replaceState");
}

function readAddress() {
  address = new URLSearchParams(location.hash.slice(1));
  for (const name of CONTROLS) byId(name).value = address.get(name) ?? "";
  const chosen = showList();
  if (chosen) choose(chosen);
  else if (describeFilters()) byId("examples").scrollIntoView();
}

function setFilter(name) {
  // Back undoes a whole search, and not each letter of it.
  const isTyping = name === "search" && address.has(name);
  address.delete("example");
  if (byId(name).value) address.set(name, byId(name).value);
  else address.delete(name);
  writeAddress(isTyping ? "replaceState" : "pushState");
  showList();
}

function showOutcomeCounts() {
  for (const option of [...byId("outcome").options].slice(1)) {
    const rows = examples.filter(({ now }) => now.outcome === option.value || now.standing === option.value).length;
    option.textContent = `${outcomes.get(option.value)} (${thousands(rows)})`;
    option.hidden = !rows;
  }
}

for (const name of [...new Set(examples.flatMap(labelsOf))].sort()) byId("class").add(new Option(name, name));
for (const name of CONTROLS) byId(name).addEventListener(name === "search" ? "input" : "change", () => setFilter(name));
byId("clear").addEventListener("click", () => {
  address = new URLSearchParams();
  for (const name of CONTROLS) byId(name).value = "";
  writeAddress("pushState");
  showList();
  byId("search").focus();
});
byId("more").addEventListener("click", () => choose(showMore()));
byId("export").addEventListener("click", () => exportList(matches));
addEventListener("hashchange", readAddress);
addEventListener("click", ({ target }) => {
  // A link to the present address causes no hashchange.
  if (target.closest("a[href^='#']")?.hash === location.hash) readAddress();
});
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.printed:not([open])");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
readAddress();
