// The learning curve, with a line wherever advice arrived.

import { uPlot } from "./vendor/components.js";
import { $, colour, compact, number } from "./common.js";

const NEAR = 6; // pixels within which the pointer is on a mark
const FONT = "11px Inter, system-ui, sans-serif";

export class Chart {
  #plot;
  #marks = [];
  #steps = 0;

  constructor() {
    const axis = (more) => ({
      stroke: () => colour("quiet"),
      font: FONT,
      ticks: { show: false },
      grid: { stroke: () => colour("line"), width: 1 },
      values: (_, splits) => splits.map(compact),
      ...more,
    });
    const edge = { stroke: "transparent", points: { show: false } };
    const options = {
      ...this.#size,
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: { x: { time: false, range: () => [0, Math.max(this.#steps, 10)] } },
      axes: [axis({ size: 24, space: 70, grid: { show: false } }), axis({ size: 48, space: 26 })],
      series: [{}, { stroke: () => colour("agent"), width: 1.75, points: { show: (plot) => plot.data[0].length < 3 } }, edge, edge],
      bands: [{ series: [3, 2], fill: () => colour("agent-wash") }],
      hooks: { draw: [() => this.#drawMarks()], setCursor: [() => this.#read()] },
    };
    this.#plot = new uPlot(options, [[], [], [], []], $("curve"));
    new ResizeObserver(() => this.#plot.setSize(this.#size)).observe($("curve"));
  }

  get #size() {
    return { width: $("curve").clientWidth, height: $("curve").clientHeight };
  }

  update({ curve, steps, catalogue }) {
    this.#marks = catalogue?.marks ?? this.#marks;
    this.#steps = steps;
    this.#plot.setData(curve);
    this.#read();
  }

  #drawMarks() {
    const { ctx: pen, bbox } = this.#plot;
    const unit = devicePixelRatio;
    pen.save();
    pen.fillStyle = colour("advice");
    for (const { step } of this.#marks) {
      const x = bbox.left + (bbox.width * step) / Math.max(this.#steps, 10);
      pen.fillRect(x - unit / 2, bbox.top, unit, bbox.height);
      pen.beginPath();
      pen.arc(x, bbox.top, 3.5 * unit, 0, 2 * Math.PI);
      pen.fill();
    }
    pen.restore();
  }

  /** Say what is under the pointer, or else how the latest episodes went. */
  #read() {
    const plot = this.#plot;
    const [steps, means] = plot.data;
    const { left, idx } = plot.cursor;
    const mark = left >= 0 && this.#marks.findLast(({ step }) => Math.abs(plot.valToPos(step, "x") - left) < NEAR);
    let text = steps.length ? `lately ${number(means.at(-1))}` : "no episode has ended yet";
    if (mark) text = `step ${compact(mark.step)}, ${mark.source}: ${mark.text}`;
    else if (left >= 0 && idx in steps) text = `${number(means[idx])} at step ${compact(steps[idx])}`;
    $("readout").textContent = text;
  }
}
