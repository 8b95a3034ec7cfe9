// The headline and the figures under it, after the reader's decisions. They mirror wording.py.

function percent(share, decimals = 1) {
  const step = 10 ** -decimals / 100;
  if (share > 0 && share <= step / 2) return `under ${percent(step, decimals)}`;
  if (share >= 1 - step / 2 && share < 1) return `over ${percent(1 - step, decimals)}`;
  // Python rounds an exact half to the even digit, and toFixed rounds it up.
  const [value, scale] = [share * 100, 10 ** decimals];
  const isHalf = (value * 2 ** (decimals + 1)) % 2 === 1;
  return `${(isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals)}%`;
}

function wilson(hits, total) {
  const z = 1.959963984540054;
  const centre = (hits + z ** 2 / 2) / (total + z ** 2);
  const reach = (z * Math.sqrt((hits * (total - hits)) / total + z ** 2 / 4)) / (total + z ** 2);
  return [hits === 0 ? 0 : centre - reach, hits === total ? 1 : centre + reach];
}

function headline({ broke, held }, attacked) {
  const { titles, details, fields } = data.phrases;
  const [value, low, high] = [broke / attacked, ...wilson(broke, attacked)].map((share) => percent(share, 0));
  const gaps = { ...fields, value, low, high, broken: thousands(broke) };
  const fill = (phrase) => phrase.replace(/\{(\w+)\}/g, (_, name) => gaps[name]);
  const state = broke ? "broken" : "unbroken";
  const isUntested = attacked - broke - held > Math.max(broke, held);
  return [fill(titles[isUntested ? "untested" : state]), fill(details[state])];
}

function underAttack({ broke, wrong, unsettled, held }) {
  const rows = broke + wrong + unsettled + held;
  const range = (shares) => shares.map((share) => percent(share)).join(" to ");
  if (!unsettled) return [percent(held / rows), `95% interval ${range(wilson(held, rows))}`];
  return [range([held / rows, (held + unsettled) / rows]), `It depends on ${count(unsettled, "unsettled row")}.`];
}

function showFigures() {
  const attacked = examples.filter((example) => example.attacked).length;
  if (!attacked) return;
  const tally = { broke: 0, wrong: 0, unsettled: data.notRun, held: 0 };
  for (const { now } of examples) if (now.standing in tally) tally[now.standing] += 1;
  const find = (selector) => document.querySelector(selector);
  [find("h1").textContent, find("#detail").textContent] = headline(tally, attacked);
  [find("#after b").textContent, find("#after small").textContent] = underAttack(tally);
  for (const [name, rows] of Object.entries(tally)) {
    find(`#tally .bar .${name}`).style.flexGrow = rows;
    find(`#tally a.${name} span`).textContent = thousands(rows);
    find(`#tally a.${name}`).hidden = !rows;
  }
  const doubtful = examples.filter(({ now }) => now.outcome === "doubtful").length;
  byId("to-doubtful").textContent = `Review ${count(doubtful, "row")} with doubtful flips`;
  byId("to-doubtful").hidden = !doubtful;
}
