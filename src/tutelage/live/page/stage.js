// The picture, the timeline under it, and the controls.

import { $, ask, colour, fill, make, number } from "./common.js";

const PACES = [1, 2, 4, 6, 10, 15, 20, 30, 60];
const BRISKEST_DEFAULT = 20;
const ESCAPES = /\x1b\[([\d;]*)m/;
const TERMINAL_COLOURS = ["gray", "crimson", "seagreen", "goldenrod", "royalblue", "orchid", "teal", "silver"];

export class Stage {
  #playback;
  #survey = {};

  constructor(playback) {
    this.#playback = playback;
    $("play").onclick = () => playback.play(!playback.playing);
    $("back").onclick = () => playback.step(-1);
    $("forward").onclick = () => playback.step(1);
    $("earlier").onclick = () => this.#rewind();
    $("next").onclick = () => this.#restart(false);
    $("again").onclick = () => this.#restart(true);
    $("scrubber").oninput = ({ target }) => playback.stopAt(playback.extent[0] + target.valueAsNumber);
    $("pace").onchange = ({ target }) => (playback.pace = Number(target.value));
    $("picture").onload = ({ target }) => {
      target.style.setProperty("--ratio", target.naturalWidth / target.naturalHeight);
      target.classList.toggle("coarse", target.naturalWidth < 200);
    };
  }

  update(survey) {
    if (!$("pace").length) {
      const wanted = Math.min(survey.fps || 6, BRISKEST_DEFAULT);
      const pace = (this.#playback.pace = PACES.findLast((each) => each <= wanted) ?? 1);
      fill($("pace"), PACES.map((each) => new Option(`${each} steps/s`, each, false, each === pace)));
    }
    this.#survey = survey;
    $("source").hidden = survey.own_episodes;
    $("again").hidden = !survey.own_episodes;
    $("no-picture").textContent = survey.no_picture ?? "";
    $("no-picture").hidden = !survey.no_picture;
  }

  /** `draft` maps frames to what the rules in the editor would have said there. */
  draw(draft) {
    const { frame, playing, slowed, index } = this.#playback;
    $("play").ariaLabel = playing ? "Pause" : "Play";
    if (!frame) return;
    if (frame.image && $("picture").src !== frame.image) $("picture").src = frame.image;
    if (frame.text) fill($("drawing"), coloured(frame.text));
    $("picture").hidden &&= !frame.image;
    $("drawing").hidden &&= !frame.text;
    const held = playing && slowed && this.#survey.training;
    $("pace").title = held ? "Shown more slowly than this, so that training keeps its speed" : "";
    fill(
      $("place"),
      make("span", `Episode ${frame.episode}`),
      make("span", `step ${frame.step}`),
      make("span", `return ${number(frame.total)}`),
    );
    const [first, last] = this.#playback.extent;
    Object.assign($("scrubber"), { max: last - first, value: index - first, ariaValueText: `step ${frame.step}` });
    const episode = this.#playback.frames.slice(first, last + 1);
    $("legend-draft").hidden = !draft.size;
    $("legend-rules").hidden &&= !episode.some(({ applying }) => applying);
    drawTrack(episode, draft);
  }

  #rewind() {
    const playback = this.#playback;
    if (!playback.frame) return;
    if (playback.index - playback.extent[0] < 3) playback.stopAt(playback.extent[0] - 1);
    playback.stopAt(playback.extent[0]);
  }

  async #restart(again) {
    const { next } = await ask("restart", { again });
    this.#playback.skipTo(next);
  }
}

/** A lane for where the draft would apply, over one for where given rules did. */
function drawTrack(frames, draft) {
  const canvas = $("track");
  const scale = devicePixelRatio;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  if (canvas.width !== Math.floor(width * scale)) Object.assign(canvas, { width: width * scale, height: height * scale });
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(scale, scale);
  const [rail, given, advice, ink] = ["line", "agent-soft", "advice", "quiet"].map(colour);
  const spacing = width / Math.max(frames.length - 1, 1);
  const mark = (i, style, top, depth, breadth = spacing) => {
    const left = Math.round((i * spacing - breadth / 2) * scale) / scale;
    const right = Math.round((i * spacing + breadth / 2) * scale) / scale;
    pen.fillStyle = style;
    pen.fillRect(left, top, Math.max(right - left, 1), depth);
  };
  mark(0, rail, 15, 4, 2 * width);
  frames.forEach((frame, i) => {
    if (frame.applying) mark(i, given, 15, 4);
    const said = draft.get(frame.number);
    if (said?.every((each) => each.followed)) mark(i, advice, 10, 3);
    else if (said) mark(i, advice, 2, 11);
    if (i && frame.edition !== frames[i - 1].edition) mark(i - 0.5, ink, 11, 12, 2);
  });
}

/** Text with a terminal's colours, in which Gymnasium's text worlds show where things are. */
function coloured(text) {
  let style = {};
  return text.split(ESCAPES).map((part, i) => {
    if (i % 2 === 0) {
      const span = make("span", part);
      Object.assign(span.style, style);
      return span;
    }
    for (const code of part.split(";").map(Number)) {
      if (code === 0) style = {};
      if (code >= 30 && code <= 37) style.color = TERMINAL_COLOURS[code - 30];
      if (code >= 40 && code <= 47) style.background = TERMINAL_COLOURS[code - 40];
    }
    return null;
  });
}
