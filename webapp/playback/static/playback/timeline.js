// Ties the plot, the landmarks and the playhead to one view.
import { Landmarks } from "./landmarks.js";
import { Marks } from "./marks.js";
import { clock } from "./numbers.js";
import { Plot, averagedOver } from "./plot.js";
import { UNUSABLE } from "./track.js";
import { View, listenToPointers, listenToWheel } from "./view.js";

export class Timeline {
  #findings;
  #annotations;
  #isDue = false;

  constructor(root, track, transport) {
    Object.assign(this, { root, track, transport });
    this.slider = root.querySelector(".player-seek");
    this.pan = root.querySelector(".player-pan");
    const view = (this.view = new View(root.querySelector(".player-lanes"), track.duration));
    const seek = (time) => transport.seek(time);
    this.landmarks = new Landmarks(root, view, seek);
    this.marks = new Marks(root);
    const canvas = root.querySelector(".player-timeline canvas");
    this.plot = new Plot(canvas, track, view, root.querySelectorAll(".player-legend .score"));

    listenToWheel(view);
    listenToPointers(view, (time) => {
      this.slider.focus({ preventScroll: true, focusVisible: false });
      seek(time);
    });
    this.pan.addEventListener("input", () => view.set(this.pan.value * (track.duration - view.span)));
    for (const each of [view, this.landmarks, this.marks]) each.addEventListener("change", () => this.#drawSoon());
    let before = 0;
    transport.addEventListener("move", () => {
      // Someone who has scrolled away from a running video is left there.
      if (transport.time !== before && (!transport.isPlaying || view.shows(before))) view.reveal(transport.time);
      before = transport.time;
      this.#showPlayhead();
      if (this.marks.begunAt !== undefined) this.#drawSoon();
    });
  }

  show(findings, annotations = this.#annotations) {
    [this.#findings, this.#annotations] = [findings, annotations];
    this.landmarks.adopt(findings, annotations.starts_s);
    this.#drawSoon();
  }

  zoom(factor) {
    const { view, transport } = this;
    view.zoom(factor, view.shows(transport.time) ? transport.time : view.start + view.span / 2);
  }

  #drawSoon() {
    if (!this.#isDue) requestAnimationFrame(() => this.#draw());
    this.#isDue = true;
  }

  #draw() {
    const { view, pan } = this;
    this.#isDue = false;
    if (!view.width) return;
    this.plot.draw(this.#findings, this.landmarks.placed, this.#stretches(), this.#annotations.end_s);
    this.landmarks.layOut();
    this.#showPlayhead();
    pan.disabled = !view.isZoomed;
    pan.value = view.isZoomed ? view.start / (view.duration - view.span) : 0;
    pan.ariaValueText = `${clock(view.start)} to ${clock(view.start + view.span)}`;
    const window = averagedOver(view);
    this.root.querySelector("[data-window]").textContent = window < 60 ? `${window} s` : `${window / 60} min`;
  }

  /** The marked stretches, and the one that is being marked. */
  #stretches() {
    const { begunAt, titles, kind } = this.marks;
    const ends = [begunAt, this.transport.time];
    const begun = { start_s: Math.min(...ends), end_s: Math.max(...ends), kind: kind.value };
    const all = begunAt === undefined ? this.#annotations.marks : [...this.#annotations.marks, begun];
    return all.map((each) => ({ ...each, title: titles[each.kind] }));
  }

  #showPlayhead() {
    const { slider, track } = this;
    const { time, row, isPlaying } = this.transport;
    slider.firstElementChild.style.translate = `${this.view.x(time)}px`;
    if (isPlaying && slider === document.activeElement) return; // a screen reader would never stop
    const score = track.scores[row];
    const seen = score === UNUSABLE ? "unusable" : `score ${score}, ${track.visiblePercent[row]}% visible`;
    const isHere = (each) => each.start_s <= time && time < each.end_s;
    const marked = this.#annotations.marks.find(isHere);
    const notes = [this.#findings.stuck?.some(isHere) && "stuck", marked && this.marks.titles[marked.kind]];
    slider.ariaValueNow = time.toFixed(3);
    slider.ariaValueText = [clock(time, true), seen, ...notes].filter(Boolean).join(", ");
  }
}
