// One row as a card. review.js listens to its buttons.

const shownFlips = new WeakMap(); // from an element to the example and flip that it shows

function line(name, text, edits = [], mark = null) {
  const shown = marked(text, edits, mark);
  const copy = button("quiet copy", "Copy", () => {
    getSelection().selectAllChildren(shown); // for a browser that denies the clipboard
    navigator.clipboard?.writeText(shown.textContent).catch(() => {});
  });
  copy.ariaLabel = `Copy the ${name.toLowerCase()} text`;
  return element("div", `line ${name.toLowerCase()}`, element("small", "", name), shown, copy);
}

function choice(name, label) {
  const made = element("button", "choice", label);
  made.dataset.choice = name;
  return made;
}

function flipBlock(example, flip) {
  const odd = oddCharacters(example.text, flip.edits);
  const facts = [
    `${count(flip.edits.length, "edit")} (${kindsOf(flip.edits).join(", ")})`,
    flip === example.found && example.minimal && "proven smallest",
    flip.validity !== null && `${percent(flip.validity, 0)} likely to be real`,
    ...odd,
  ];
  const block = element(
    "div",
    "flip",
    line("Original", example.text, flip.edits, removed),
    line("Edited", example.text, flip.edits, inserted),
    element(
      "p",
      "judging",
      element("span", "choices", choice("real", "Real"), choice("false", "Not real")),
      element("small", "ruling"),
      element("small", "", facts.filter(Boolean).join(" · ")),
    ),
  );
  shownFlips.set(block, [example, flip]);
  return block;
}

function frontTable(example) {
  const scored = example.front.some(([, score]) => score !== null);
  const row = (tag, cells) =>
    element("tr", "", ...cells.map((cell) => cell !== null && element(tag, "", cell)));
  const members = [...example.front].sort(([a], [b]) => a.length - b.length);
  const rows = members.map(([edits, score, success]) =>
    row("td", [
      String(edits.length),
      success ? "Flipped" : "Not flipped",
      scored ? (score?.toFixed(3) ?? "") : null,
      swaps(example.text, edits),
    ]),
  );
  const headings = row("th", ["Edits", "Prediction", scored ? "Score" : null, "Changes"]);
  return [
    element("table", "", element("thead", "", headings), ...rows),
    scored && element("p", "note", "The score rises as the model wavers, and is 1 for a flip."),
  ];
}

function disclosure(className, label, contents) {
  const details = element("details", className, element("summary", "", label));
  // On the click, and not on the later toggle event, so that it never opens empty.
  details.firstChild.addEventListener("click", () => details.append(...contents().filter(Boolean)), { once: true });
  return details;
}

function otherFlips(example, flips) {
  const label = flips.includes(example.found) ? "other flip" : `${example.found ? "" : "more "}doubtful flip`;
  return disclosure("others", count(flips.length, label), () =>
    flips.flatMap((flip) => {
      const block = flipBlock(example, flip);
      showDecision(block);
      return [element("p", "note", `The model answers “${flip.label}” to this one.`), block];
    }),
  );
}

function card(example) {
  const { flip } = example.now;
  const others = flipsOf(example).filter((other) => other !== flip);
  const link = element("a", "link", `id ${example.id}`);
  link.href = `#example=${example.row}`;
  link.title = "A link to this example";
  const made = element(
    "article",
    "",
    element("p", "facts", element("span", "tag"), element("strong", "classes"), element("small", "why"), link),
    example.context !== null && line("First", example.context),
    flip ? flipBlock(example, flip) : line("Text", example.text),
    example.error && element("p", "note", example.error),
  );
  const unfold = button("quiet unfold", "Show the whole text", () => {
    unfold.textContent = made.classList.toggle("whole") ? "Shorten the text" : "Show the whole text";
  });
  const extras = [
    made.querySelector(".folded") && unfold,
    others.length && otherFlips(example, others),
    example.front.length && disclosure("front", "The best attempt of each size", () => frontTable(example)),
  ];
  made.append(element("div", "extras", ...extras));
  made.tabIndex = -1;
  made.example = example;
  refresh(made);
  return made;
}

function showDecision(block) {
  const [example, flip] = shownFlips.get(block);
  const real = decisionOn(example, flip);
  block.querySelector("[data-choice=real]").ariaPressed = real === true;
  block.querySelector("[data-choice=false]").ariaPressed = real === false;
  let ruling = real === undefined ? "" : `You marked this as ${real ? "real" : "not real"}.`;
  if (!ruling && flip === example.found && (example.now.flip !== flip || example.now.outcome !== "broke")) {
    ruling = "You rejected the same swap in another row.";
  }
  block.querySelector(".ruling").textContent = ruling;
}

function explanation(example) {
  const { outcome, standing } = example.now;
  if (outcome === "rejected") return "unsettled until it is attacked again";
  if (outcome === "doubtful") return `not counted as a fault; the row counts as ${standing}`;
  if (outcome !== "broke") return data.reasons[example.reason];
  const shown = kindsOf(example.now.flip.edits).join();
  const alone = example.now.flip === example.found ? example.brokenBy.filter((kind) => kind !== shown) : [];
  const kinds = alone.length ? `; also broken by ${alone.join(" alone, and by ")} alone` : "";
  return count(example.queries, "query", "queries") + kinds;
}

// A card changes in place, so that a decision moves neither the list nor the focus.
function refresh(shown) {
  const { example } = shown;
  const { outcome, flip } = example.now;
  const answer = flip ? flip.label : example.predicted;
  const tag = shown.querySelector(".tag");
  [tag.className, tag.textContent] = [`tag ${outcome}`, outcomes.get(outcome)];
  const classes = new Set([example.label, answer].filter((name) => name !== null));
  shown.querySelector(".classes").replaceChildren(
    ...[...classes].flatMap((name, place) => [place ? " → " : "", element("bdi", "", name)]),
  );
  shown.querySelector(".why").textContent = explanation(example);
  shown.querySelectorAll(".flip").forEach(showDecision);
}
