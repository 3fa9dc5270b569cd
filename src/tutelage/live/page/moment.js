// What the agent sees and makes of the step on screen.

import { $, count, fill, make, number, percent } from "./common.js";

const MOST_VALUES = 100;
const FEW_VALUES = 16;
const LONGEST_ROW = 8;
const KINDS = { values: "estimated value", probabilities: "probability" };

export function drawMoment(frame, drafted) {
  $("kind").textContent = KINDS[frame.kind] ?? "";
  fill($("choices"), frame.choices?.map((choice) => choiceOf(choice, frame.kind)) ?? quiet(frame.ending));
  if (frame.choices) $("reasons-title").textContent = frame.stack.length ? "Plan" : "Rules that apply";
  fill($("reasons"), frame.choices && reasons(frame, drafted ?? []));
  drawValues(frame.values);
}

const quiet = (text) => make("p.quiet", text);

function choiceOf(choice, kind) {
  const scores = choice.options.map(([, score]) => score).filter((score) => score !== null);
  const [least, most] = [Math.min(...scores), Math.max(...scores)];
  const shares = kind === "probabilities";
  const length = (score) => (shares ? score : most > least ? 0.06 + (0.94 * (score - least)) / (most - least) : 1);
  const spell = (score) => (score === null ? choice.unscored : shares ? percent(score) : number(score, most - least));
  const bar = (score, side) => {
    const element = make("i");
    element.style[side] = `${score === null ? 0 : 100 * length(score)}%`;
    return element;
  };
  if (choice.range) {
    const levels = choice.options.map(([name, score]) => {
      const level = make(name === choice.taken ? "span.taken" : "span", bar(score, "height"));
      return Object.assign(level, { title: `${name}: ${spell(score)}` });
    });
    const ends = make("p.ends", choice.range.map((end) => make("span", number(end))));
    return make("div.choice", make("code", choice.amount), make("div.levels", levels), ends);
  }
  const rows = choice.options.map(([name, score]) => {
    const row = make("div.option", make("code", name), make("span.bar", bar(score, "width")), make("span", spell(score)));
    row.classList.toggle("taken", name === choice.taken);
    row.classList.toggle("unscored", score === null);
    return Object.assign(row, { title: name });
  });
  return make("div.choice.options", rows, choice.more > 0 && quiet(`and ${choice.more.toLocaleString("en")} more`));
}

function reasons(frame, drafted) {
  const said = (name, says, kind) => make(`p.${kind}`, make("b", name), " ", make("code", says.slice(0, 8).join(", ")));
  const unlisted = frame.applying - frame.rules.length;
  const parts = [
    frame.stack.length > 0 && make("ol.stack", frame.stack.map(entryOf)),
    ...frame.rules.map(([name, says]) => said(name, says, "given")),
    unlisted > 0 && quiet(`and ${count(unlisted, "more rule")}`),
    ...drafted.map(({ name, says }) => said(`${name} (draft)`, says, "drafted")),
  ];
  return parts.some(Boolean) ? parts : quiet("None here.");
}

function entryOf({ name, value, bound, passed }) {
  const worth = (x) => (x === null ? "untried" : number(x));
  const details = [
    bound.length > 0 && make("small", bound.map(([variable, x]) => `${variable}\u00a0=\u00a0${number(x)}`).join(", ")),
    ...passed.map(([other, x]) => make("small.passed", make("span", `not ${other}`), make("span", worth(x)))),
  ];
  return make("li", make("code", name), make("span.quiet", worth(value)), details);
}

function drawValues(values) {
  const filter = $("value-filter");
  filter.hidden &&= values.length <= FEW_VALUES;
  const wanted = filter.value.toLowerCase();
  const found = values.filter(([name]) => name.toLowerCase().includes(wanted));
  const rows = found.slice(0, MOST_VALUES).map(([name, value]) => {
    if (value?.shape) return make("div.table", make("code", name), table(name, value));
    const shown = typeof value === "boolean" ? String(value) : number(value);
    return Object.assign(make("div.value", make("code", name), make("span", shown)), { title: name });
  });
  const unlisted = found.length - rows.length;
  fill($("values"), rows, unlisted > 0 && quiet(`and ${unlisted.toLocaleString("en")} more`));
}

/** Cells shaded by size, with the array's last axis across. A short row shows its numbers. */
function table(name, { shape, entries }) {
  if (shape.length === 1 && entries.length <= LONGEST_ROW) {
    return make("span", entries.map((entry) => number(entry)).join(", "));
  }
  const largest = Math.max(...entries.map(Math.abs)) || 1;
  const cells = entries.map((entry, place) => {
    const index = shape.map((size, axis) => {
      const stride = shape.slice(axis + 1).reduce((product, each) => product * each, 1);
      return `[${Math.floor(place / stride) % size}]`;
    });
    const cell = make(entry < 0 ? "i.negative" : "i");
    cell.style.setProperty("--share", `${entry ? 25 + (75 * Math.abs(entry)) / largest : 0}%`);
    return Object.assign(cell, { title: `${name}${index.join("")} = ${number(entry)}` });
  });
  const grid = make("div.cells", cells);
  const across = shape.length > 2 ? entries.length / shape[0] : shape.at(-1);
  grid.style.setProperty("--across", Math.min(across, 32));
  return grid;
}
