// Writing advice: mistakes in place, a preview on the episode, and one key to give it.

import * as cm from "./vendor/components.js";
import { $, ask, button, count, fill, make } from "./common.js";
import { advice, colours, complete } from "./language.js";

const SETTLE = 300; // milliseconds without typing, before the text is checked
const RECHECK = 2000; // milliseconds between previews of an episode that is still growing

export class Editor {
  /** For each frame, what the rules being written would have said there. */
  draft = new Map();
  #playback;
  #onGiven;
  #view;
  #timer;
  #checked = {};
  #interrupted = false;
  #busy = false;

  constructor(playback, onGiven) {
    this.#playback = playback;
    this.#onGiven = onGiven;
    const keys = [
      ...["Ctrl-Enter", "Meta-Enter"].map((key) => ({ key, run: () => (this.#submit(), true) })),
      { key: "Tab", run: cm.acceptCompletion },
      { key: "Escape", run: (view) => (view.contentDOM.blur(), true) },
    ];
    this.#view = new cm.EditorView({
      parent: $("editor"),
      doc: sessionStorage.getItem("draft") ?? "",
      extensions: [
        advice,
        cm.syntaxHighlighting(colours),
        cm.bracketMatching(),
        cm.history(),
        cm.autocompletion({ override: [complete], icons: false, optionClass: ({ type }) => type }),
        cm.keymap.of([...keys, ...cm.defaultKeymap, ...cm.historyKeymap]),
        cm.placeholder("name: IF condition THEN action END"),
        cm.EditorView.lineWrapping,
        cm.EditorView.contentAttributes.of({ "aria-label": "Advice" }),
        cm.EditorView.updateListener.of((update) => update.docChanged && this.#edited()),
      ],
    });
    $("give").onclick = () => this.#submit();
    $("give").disabled = !this.text.trim();
    if (/Mac/.test(navigator.platform)) $("give-key").textContent = "⌘ ↵";
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  focus() {
    this.#view.focus();
  }

  /** Add text below whatever is being written. */
  append(text) {
    const from = this.text.length;
    const insert = this.text.trim() ? `\n${text}` : text;
    this.#view.dispatch({ changes: { from, insert }, selection: { anchor: from + insert.length }, scrollIntoView: true });
    this.focus();
  }

  /** Keep the preview true as playback moves on, or as other advice arrives. */
  follow(edition = this.#checked.edition) {
    const { frame, frames, extent } = this.#playback;
    if (!frame || this.#timer || !this.text.trim()) return;
    const was = this.#checked;
    const grown = frames[extent[1]].number > was.end && !was.wrong;
    this.#checked.edition = edition;
    if (frame.episode !== was.episode || edition !== was.seen) this.#checkIn(0);
    else if (grown) this.#checkIn(this.#playback.playing ? RECHECK : SETTLE);
  }

  /** Give advice, and move to its first frame. Resolves to whether the agent now has it. */
  async give(text, done = "Given", undo = null) {
    const reply = await ask("give", { text }).catch(unheard);
    if (reply.mistakes) {
      this.#showMistakes(reply.mistakes, text === this.text);
      return false;
    }
    if (text === this.text) this.#view.dispatch({ changes: { from: 0, to: text.length } });
    const news = reply.given ? `${done} at step ${reply.step.toLocaleString("en")}. ` : "The agent has this already.";
    fill($("feedback"), make("p.done", news, undo && button("Undo", null, () => this.give(undo, "Given again"))));
    if (reply.given) {
      this.#playback.skipTo(reply.next);
      this.#onGiven();
    }
    return true;
  }

  async #submit() {
    if (this.#busy || !this.text.trim()) return;
    this.#busy = true;
    if ((await this.give(this.text)) && this.#interrupted) {
      this.#interrupted = false;
      this.#playback.play(true);
    }
    this.#busy = false;
  }

  #edited() {
    const written = this.text.trim();
    sessionStorage.setItem("draft", this.text);
    $("give").disabled = !written;
    if (written && !this.#checked.begun && this.#playback.playing) {
      this.#interrupted = true;
      this.#playback.play(false);
    }
    this.#checked.begun = Boolean(written);
    if (!written) this.#show([]);
    this.#checkIn(written ? SETTLE : null);
  }

  #checkIn(delay) {
    clearTimeout(this.#timer);
    const timer = delay !== null && setTimeout(() => this.#check(timer), delay);
    this.#timer = timer;
    if (!timer) queueMicrotask(() => this.#mark([]));
  }

  async #check(timer) {
    const { frame, frames, extent } = this.#playback;
    const episode = frame?.episode ?? 0;
    const checked = { episode, end: frames[extent[1]]?.number, seen: this.#checked.edition };
    const reply = await ask("check", { text: this.text, episode }).catch(unheard);
    if (this.#timer !== timer) return;
    this.#timer = null;
    Object.assign(this.#checked, checked, { wrong: Boolean(reply.mistakes) });
    if (reply.mistakes) return this.#showMistakes(reply.mistakes, true, true);
    this.#mark([]);
    if (reply.new) this.#showPreview(reply);
    else this.#show([make("p.quiet", "Nothing new for the agent here.")]);
  }

  #show(parts, draft = new Map()) {
    fill($("feedback"), parts);
    this.draft = draft;
    this.#playback.onChange();
  }

  #showPreview({ rules, steps, more, fault }) {
    const draft = new Map();
    const visit = (frame, name) =>
      button("Show", `Show a step of ${name}`, () => {
        this.#playback.play(false);
        this.#playback.skipTo(frame());
      });
    const lines = rules.map(({ name, at }) => {
      for (const [frame, says, followed] of at) draft.set(frame, [...(draft.get(frame) ?? []), { name, says, followed }]);
      const opposed = at.filter(([, , followed]) => !followed);
      const stops = (opposed.length ? opposed : at).map(([frame]) => frame);
      const next = () => stops.find((frame) => frame > this.#playback.frame.number) ?? stops[0];
      const news = at.length
        ? ` would apply on ${at.length} of this episode's ${count(steps, "step")}. The agent did otherwise on ${opposed.length}. `
        : ` would not apply in this episode's ${count(steps, "step")}.`;
      return make("p.drafted", make("b", name), news, at.length > 0 && visit(next, name));
    });
    const stop = fault && make("p.mistake", `This would stop training. ${fault.message} `, visit(() => fault.frame, "the fault"));
    const rest = more > 0 && make("p.quiet", `and ${count(more, "more rule")}`);
    this.#show(stop ? [stop] : lines.length ? [...lines, rest] : [make("p.quiet", "Ready to give.")], draft);
  }

  #showMistakes(mistakes, inEditor, typing = false) {
    const placed = mistakes.map((mistake) => ({ ...mistake, ...(inEditor && mistake.line && this.#range(mistake)) }));
    if (typing && placed[0].from >= this.text.trimEnd().length) {
      this.#mark([]); // It is only unfinished.
      return this.#show([make("p.quiet", code(`${placed[0].message} ${placed[0].fix}`))]);
    }
    const lines = placed.map(({ message, fix, from, to, suggestions }) => {
      const insert = to > from && suggestions[0];
      const text = this.text;
      const mend = () => {
        if (text === this.text) this.#view.dispatch({ changes: { from, to, insert } });
        this.focus();
      };
      return make("p.mistake", code(`${message} ${fix} `), insert && button("Fix", `Write ${insert}`, mend));
    });
    this.#show(lines);
    this.#mark(placed.filter(({ from }) => from !== undefined));
  }

  #mark(mistakes) {
    const marks = mistakes.map(({ from, to, message }) => ({ from, to, message, severity: "error" }));
    this.#view.dispatch(cm.setDiagnostics(this.#view.state, marks));
  }

  /** The server counts characters, and the editor UTF-16 units. */
  #range({ line, column, length }) {
    const doc = this.#view.state.doc;
    const { from, text } = doc.line(Math.min(line, doc.lines));
    const offset = (characters) => from + [...text].slice(0, characters).join("").length;
    return { from: offset(column - 1), to: offset(column - 1 + length) };
  }
}

const code = (message) => message.split("`").map((part, i) => (i % 2 ? make("code", part) : part));

function unheard({ status }) {
  const message = status === 413 ? "This is too long for the page." : "The agent did not answer.";
  return { mistakes: [{ message, fix: status === 413 ? "Give it as a file, with --advice." : "" }] };
}
