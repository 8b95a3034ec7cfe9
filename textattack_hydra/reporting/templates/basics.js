// What every part of the script shares. Users' text enters the page only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { examples } = data;
const outcomes = new Map(data.outcomes);
const thousands = (number) => number.toLocaleString("en");
const count = (number, one, many = `${one}s`) => `${thousands(number)} ${number === 1 ? one : many}`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function button(className, label, onClick) {
  const made = element("button", className, label);
  made.addEventListener("click", onClick);
  return made;
}

// Offsets count code points, as Python does. A JavaScript string would count an emoji twice.
function slicer(text) {
  const points = /[\ud800-\udbff]/.test(text) ? Array.from(text) : null;
  return (start, end) => (points ? points.slice(start, end).join("") : text.slice(start, end));
}

function edited(text, edits) {
  const slice = slicer(text);
  let [result, done] = ["", 0];
  for (const [start, end, substitute] of edits) {
    result += slice(done, start) + substitute;
    done = end;
  }
  return result + slice(done);
}

const flipsOf = (example) => (example.found ? [example.found, ...example.doubtful] : example.doubtful);
const kindsOf = (edits) => [...new Set(edits.map(([, , , kind]) => kind))];

function labelsOf({ label }) {
  if (label === null) return [];
  return data.separator ? label.split(data.separator) : [label];
}
