// The files that a reader can save.

const FORMULA = /^(?:[\t\r]|\s*[=+\-@])/; // as in files/tables.py
const COLUMNS = {
  id: (example) => example.id,
  row: (example) => example.row,
  outcome: ({ now }) => outcomes.get(now.outcome),
  label: (example) => example.label,
  predicted: (example) => example.predicted,
  flipped_to: ({ now }) => now.flip?.label,
  first_text: (example) => example.context,
  original: (example) => example.text,
  edited: ({ text, now }) => now.flip && edited(text, now.flip.edits),
  edits: ({ now }) => now.flip?.edits.length,
  kinds: ({ now }) => now.flip && kindsOf(now.flip.edits).join(" "),
  validity: ({ now }) => now.flip?.validity,
  marked_real: (example) => example.now.flip && decisionOn(example, example.now.flip),
  queries: (example) => example.queries,
};

function download(name, type, content) {
  const link = element("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// An apostrophe goes before a text that a spreadsheet would run as a formula.
function cell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function exportList(listed) {
  const rows = listed.map((example) => Object.values(COLUMNS).map((value) => value(example)));
  const lines = [Object.keys(COLUMNS), ...rows].map((row) => `${row.map(cell).join(",")}\r\n`);
  download("hydratext-examples.csv", "text/csv", `\ufeff${lines.join("")}`); // the mark makes Excel read UTF-8
}

function saveDecisions() {
  download(data.savedAs, "application/json", JSON.stringify({ decisions: [...decisions.values()] }, null, 1));
}
