// Marking flips by mouse and by key, and saving the decisions.

const KEYS = new Map([["y", true], ["n", false], ["u", null]]);

function showDecided() {
  const details = byId("decided");
  details.hidden = !decisions.size;
  details.firstChild.textContent = `${count(decisions.size, "decision")} so far`;
  const item = ([key, entry]) => {
    const undo = button("quiet", "Undo", () => {
      change(key, null);
      showReview();
      (details.hidden ? byId("search") : details.firstChild).focus();
    });
    const origin = element("small", "", changes.has(key) ? "made in this browser" : "stored with the run");
    const edits = entry.edits.map(({ start, end, substitute, kind }) => [start, end, substitute, kind]);
    const tag = element("span", `tag ${entry.real ? "broke" : ""}`, entry.real ? "Real" : "Not real");
    return element("li", "", tag, swaps(entry.original, edits), origin, undo);
  };
  details.lastChild.replaceChildren(...(details.open ? [...decisions].map(item) : []));
}

function showReview() {
  showFigures();
  showOutcomeCounts();
  showDecided();
  cards.forEach(refresh);
  byId("stale").hidden = byId("saving").hidden = !changes.size;
  byId("next-step").hidden = true;
  byId("running-title").textContent = `${document.querySelector("h1").textContent}.`;
  const warning = isRemembered ? "" : " This browser will not keep them, so save before you leave.";
  byId("changes").textContent = `You have made ${count(changes.size, "change")}.${warning}`;
  byId("command").textContent = data.commands[[...changes.values()].includes(null) ? "replace" : "add"];
}

function mark(block, real) {
  decide(...shownFlips.get(block), real);
  showReview();
}

function move(from, step) {
  const place = from ? cards.indexOf(from) + step : 0;
  const next = place === cards.length ? showMore() : cards[place];
  if (next) choose(next);
}

byId("list").addEventListener("click", ({ target }) => {
  if (!target.dataset.choice) return;
  mark(target.closest(".flip"), target.ariaPressed === "true" ? null : target.dataset.choice === "real");
});
addEventListener("keydown", ({ target, key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey || target.matches("input, select")) return;
  const shown = target.closest("article");
  const block = target.closest(".flip") ?? shown?.querySelector(".flip");
  if (key === "j" || key === "k") move(shown, key === "j" ? 1 : -1);
  else if (block && KEYS.has(key)) mark(block, KEYS.get(key));
});
byId("decided").addEventListener("toggle", showDecided);
byId("save").addEventListener("click", () => {
  saveDecisions();
  byId("next-step").hidden = false;
});
showReview();
