// The list of rules, with what training has made of each.

import { $, ask, button, compact, count, fill, make, percent } from "./common.js";
import { highlighted } from "./language.js";

const MOST_ROWS = 60;
const FEW_RULES = 8;
const NONE = "None yet. Pause where the agent goes wrong, and tell it what you would do.";
const NONE_BESIDE_PLAN = "None yet. The plan proposes the actions, and NEVER rules can take some away.";

export class Rules {
  #editor;
  #rules = [];
  #rows = new Map();
  #survey;

  constructor(editor, refresh) {
    this.#editor = editor;
    $("rule-filter").oninput = () => (this.#list(), this.#count());
    $("judge").onclick = () => ask("judge", { on: !this.#survey.judging }).then(refresh);
  }

  update(survey) {
    this.#survey = survey;
    if (survey.catalogue) {
      this.#rules = survey.catalogue.rules;
      this.#list();
    }
    this.#count();
    if (survey.catalogue) $("rules").parentElement.scrollTop = $("rules").offsetHeight; // the newest
  }

  /** Mark the rules that apply in the frame on screen. */
  light(frame) {
    const applying = new Set(frame.rules?.map(([name]) => name));
    for (const [name, { row }] of this.#rows) row.classList.toggle("applies", applying.has(name));
  }

  get #found() {
    const wanted = $("rule-filter").value.toLowerCase();
    return this.#rules.filter(({ text }) => text.toLowerCase().includes(wanted));
  }

  #list() {
    $("rule-filter").hidden &&= this.#rules.length <= FEW_RULES;
    this.#rows = new Map(this.#found.slice(-MOST_ROWS).map((rule) => [rule.name, this.#row(rule)]));
    fill($("rules"), [...this.#rows.values()].map(({ row }) => row));
  }

  #row({ name, text, source, function: isFunction }) {
    const forget = `FORGET ${name};`;
    const facts = make("p.facts");
    const buttons = make(
      "div.buttons",
      !isFunction && button("Edit", `Edit ${name}`, () => this.#editor.append(`${forget}\n${text}`)),
      button("Forget", `Forget ${name}`, () => this.#editor.give(forget, `Forgot ${name}`, !isFunction && text)),
    );
    const written = Object.assign(make("pre", highlighted(text)), { title: `From ${source}` });
    return { row: make("li", written, facts, buttons), facts };
  }

  #count() {
    const { usage, judging, judged, planned } = this.#survey;
    for (const { name, applied, lately, verdict, effect, note } of usage) {
      const row = this.#rows.get(name);
      if (!row) continue;
      const ruling = verdict && make(`b.verdict.${verdict.replace(" ", "-")}`, verdict);
      fill(
        row.facts,
        ruling && Object.assign(make("span", ruling, effect && ` ${effect}`), { title: note ?? "Effect on the return, with its 95% interval" }),
        make("span", applied ? `applied on ${compact(applied)} step${applied > 1 ? "s" : ""}` : "has not applied in training"),
        lately !== null && make("span", `followed ${percent(lately)} lately`),
      );
    }
    $("judge").hidden = !this.#rules.length && !judging;
    $("judge").textContent = judging ? `Stop at ${judging[0]} of ${count(judging[1], "episode")}` : "Get verdicts";
    const unlisted = this.#found.length - this.#rows.size;
    const notes = [
      !this.#rules.length && (planned ? NONE_BESIDE_PLAN : NONE),
      unlisted > 0 && `${count(unlisted, "earlier rule")} can be found with the filter.`,
      judged && this.#rules.length && `Judged at step ${judged.step.toLocaleString("en")}. ${judged.notes.join(" ")}`,
    ];
    $("rules-note").textContent = notes.filter(Boolean).join(" ");
  }
}
