// The list of examples. Users' text enters the page only as text nodes, never as markup.
"use strict";

const PAGE = 20;
const byId = (id) => document.getElementById(id);
const { examples, outcomes, reasons } = JSON.parse(byId("data").textContent);
const count = (n, one, many) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

// Broken rows come first, the cheapest breaks at the top. The sort is stable, so ties keep the data's order.
const rank = Object.keys(outcomes);
examples.sort((a, b) => rank.indexOf(a.outcome) - rank.indexOf(b.outcome) || a.edits.length - b.edits.length);

let matches = [];
let changedWord = null;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child) => child !== null));
  return made;
}

// Offsets count code points, as Python does. A JavaScript string would count an emoji twice.
function slicer(text) {
  const points = Array.from(text);
  return (start, end) => points.slice(start, end).join("");
}

function swap(slice, [start, end, substitute]) {
  return element("span", "swap", element("del", "", slice(start, end)), element("ins", "", substitute));
}

function highlighted(example) {
  const slice = slicer(example.text);
  const text = element("p", "text");
  let done = 0;
  for (const edit of example.edits) {
    text.append(slice(done, edit[0]), swap(slice, edit));
    done = edit[1];
  }
  text.append(slice(done));
  text.dir = "auto";
  return text;
}

function frontTable(example) {
  const slice = slicer(example.text);
  const scored = example.front.some(([, score]) => score !== null);
  const headings = ["Words changed", "Prediction", scored ? "Attack score" : null, "Changes"];
  const row = (tag, cells) =>
    element("tr", "", ...cells.map((cell) => (cell === null ? null : element(tag, "", cell))));
  const members = [...example.front].sort(([a], [b]) => a.length - b.length);
  const rows = members.map(([edits, score, success]) =>
    row("td", [
      String(edits.length),
      success ? element("span", "tag success", "Flipped") : "Not flipped",
      scored ? (score?.toFixed(3) ?? "") : null,
      element("span", "swaps", ...edits.map((edit) => swap(slice, edit))),
    ]),
  );
  const scale = scored ? " The score rises as the model wavers, and is 1 for a flip." : "";
  return [
    element("table", "", element("thead", "", row("th", headings)), ...rows),
    element("p", "note", `The best that the search found for each size of change.${scale}`),
  ];
}

function front(example) {
  const details = element("details", "", element("summary", "", "Pareto front"));
  details.addEventListener("toggle", () => details.append(...frontTable(example)), { once: true });
  return details;
}

function card(example) {
  const { outcome, label, answer } = example;
  const broken = outcome === "success";
  const facts = [
    `id ${example.id}`,
    broken ? count(example.edits.length, "word", "words") : (reasons[example.reason] ?? example.reason),
    broken && example.minimal ? "proven smallest" : null,
    ["skipped", "error"].includes(outcome) ? null : count(example.queries, "query", "queries"),
  ];
  const classes = answer === null || answer === label ? label : `${label} → ${answer}`;
  return element(
    "article",
    "",
    element(
      "p",
      "facts",
      element("span", `tag ${outcome}`, outcomes[outcome]),
      element("strong", "", classes),
      element("small", "", facts.filter(Boolean).join(" · ")),
    ),
    example.context === null ? null : element("p", "text context", example.context),
    highlighted(example),
    example.error === null ? null : element("p", "note", example.error),
    example.front.length ? front(example) : null,
  );
}

function searchable(example) {
  example.searchable ??= [example.id, example.context, example.text, ...example.edits.map((edit) => edit[2])]
    .join("\n")
    .toLowerCase();
  return example.searchable;
}

function changes(example, word) {
  const slice = slicer(example.text);
  return example.edits.some(([start, end]) => slice(start, end).toLowerCase() === word);
}

// Only a page of cards exists at a time, which keeps a report of many rows quick.
function showMore() {
  const list = byId("list");
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(card));
  byId("more").hidden = list.children.length === matches.length;
}

function filter() {
  const wanted = byId("search").value.trim().toLowerCase();
  const [outcome, label] = [byId("outcome").value, byId("label").value];
  matches = examples.filter(
    (example) =>
      (!outcome || example.outcome === outcome) &&
      (!label || example.label === label) &&
      (!wanted || searchable(example).includes(wanted)) &&
      (changedWord === null || (searchable(example).includes(changedWord) && changes(example, changedWord))),
  );
  byId("found").textContent = `${matches.length.toLocaleString("en")} of ${count(examples.length, "row", "rows")}`;
  byId("word").hidden = changedWord === null;
  byId("word").textContent = `“${changedWord}” changed ×`;
  byId("list").replaceChildren();
  showMore();
}

function chooseWord(word) {
  changedWord = word;
  byId("search").value = byId("outcome").value = byId("label").value = "";
  filter();
}

byId("search").addEventListener("input", filter);
for (const id of ["outcome", "label"]) byId(id).addEventListener("change", filter);
for (const link of document.querySelectorAll("[data-word]")) {
  link.addEventListener("click", () => chooseWord(link.dataset.word));
}
byId("word").addEventListener("click", () => chooseWord(null));
byId("more").addEventListener("click", showMore);
filter();
