// This tab's place in the watched frames. The server plays only as far ahead as it is asked to.

import { ask, sleep } from "./common.js";

const MOST_FRAMES = 2500;
const MOST_BYTES = 48e6;
const AHEAD = 0.7; // seconds of frames to have in hand
const HOLD = 900; // milliseconds for which an episode's last state stays

export class Playback {
  frames = [];
  index = -1;
  playing = true;
  pace = 10;
  slowed = false;
  #wanted = null; // a frame to move to as soon as it arrives
  #shown = 0;
  #timer;
  #wake = () => {};

  constructor(onChange) {
    this.onChange = onChange;
  }

  get frame() {
    return this.frames[this.index];
  }

  /** The indices of the first and last frames of the episode on screen. */
  get extent() {
    const same = (frame) => frame.episode === this.frame?.episode;
    return [this.frames.findIndex(same), this.frames.findLastIndex(same)];
  }

  async run() {
    const look = (after, until) => ask("look", { after, until }).catch(() => sleep(1000));
    let kept;
    while (!kept) kept = await look(0, 0);
    let after = kept.start - 1;
    this.#wanted = Math.max(kept.last, 1);
    document.addEventListener("visibilitychange", () => this.#cue());
    for (;;) {
      const lead = this.playing ? Math.ceil(AHEAD * this.pace) + 1 : 1;
      const until = (this.#wanted ?? this.frame.number) + lead;
      if (after >= until) {
        await new Promise((wake) => (this.#wake = wake));
        continue;
      }
      const turn = sleep(80);
      const reply = await look(after, until);
      if (reply) {
        this.slowed = reply.slowed;
        after = reply.frames.at(-1)?.number ?? Math.min(until, reply.last);
        this.#receive(reply);
      }
      await turn;
    }
  }

  play(playing) {
    this.playing = playing;
    this.show(this.index);
  }

  show(index, when = performance.now()) {
    this.index = Math.min(Math.max(index, 0), this.frames.length - 1);
    this.#shown = when;
    this.#cue();
    this.#wake();
    this.onChange();
  }

  /** Pause at a frame that is here. */
  stopAt(index) {
    this.playing = false;
    if (this.frame) this.#wanted = null;
    this.show(index);
  }

  step(by) {
    const beyond = this.frame && this.index + by >= this.frames.length;
    this.stopAt(this.index + by);
    if (beyond) this.skipTo(this.frame.number + 1);
  }

  /** Move to the frame with this number, which may not have been played yet. */
  skipTo(number) {
    const index = this.frames.findIndex((frame) => frame.number >= number);
    this.#wanted = index < 0 ? number : null;
    if (index >= 0) return this.show(index);
    this.#cue();
    this.#wake();
  }

  #receive({ frames, start }) {
    this.frames.push(...frames.map((frame) => ({ ...frame, size: JSON.stringify(frame).length })));
    let room = MOST_BYTES;
    const tooOld = this.frames.findLastIndex(({ size }) => (room -= size) < 0);
    const excess = Math.max(this.frames.length - MOST_FRAMES, tooOld, 0);
    this.frames.splice(0, excess);
    this.index = Math.max(this.index - excess, Math.min(this.index, 0));
    // Another tab has played on so far that the server has dropped what this one asked for.
    if (!frames.length && start > (this.frames.at(-1)?.number ?? 0) + 1) this.#wanted = start;
    if (this.#wanted !== null) this.skipTo(this.#wanted);
    this.#cue();
    if (!this.playing) this.onChange();
  }

  /** Arrange for the next frame to be shown when it is due. */
  #cue() {
    clearTimeout(this.#timer);
    const inHand = this.frames.length - 1 - this.index;
    if (!this.playing || document.hidden || this.#wanted !== null || !inHand) return;
    // As frames run short they are spaced out, which is smoother than stopping for the next batch.
    const pace = Math.min(this.pace, inHand / (AHEAD / 2));
    const due = this.#shown + (this.frame.ending ? HOLD : 1000 / pace);
    const advance = () => this.show(this.index + 1, Math.max(due, performance.now() - 20));
    this.#timer = setTimeout(advance, due - performance.now());
  }
}
