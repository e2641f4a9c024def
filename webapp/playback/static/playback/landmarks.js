// Where each segment starts: three sliders that keep their order.
import { clamp, clock } from "./numbers.js";

const HANDLE_PX = 25;
const SETTLE_MS = 600; // findings that come sooner may answer an earlier move
const NUDGES_S = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -60, PageUp: 60, Home: -Infinity, End: Infinity };
const DRAG_FROM_PX = 3;

export class Landmarks extends EventTarget {
  #isEditable = false;
  #dragged;
  #movedAt = -Infinity;
  #adopting;
  #hint = "";

  constructor(root, view, seek) {
    super();
    Object.assign(this, { root, view, seek, gap: Math.min(1, view.duration / 10) });
    this.all = [...root.querySelectorAll(".player-landmark")].map((handle) => {
      const name = handle.dataset.segment;
      return { name, handle, button: root.querySelector(`[data-do="${name}"]`) };
    });
    this.all.forEach((landmark) => this.#listen(landmark));
  }

  get placed() {
    return this.all.filter(({ time }) => time !== undefined);
  }

  get #isWhole() {
    return this.placed.length === this.all.length;
  }

  get isEditable() {
    return this.#isEditable;
  }

  set editable(isEditable) {
    this.#isEditable = isEditable;
    this.root.querySelector(".player-placing").hidden = !isEditable;
    for (const { handle } of this.all) handle.ariaReadOnly = String(!isEditable);
    this.#changed();
  }

  /** `typed` holds the starts that are set, but are too few to name the segments. */
  adopt(findings, typed = {}) {
    clearTimeout(this.#adopting);
    if (this.#dragged || performance.now() - this.#movedAt < SETTLE_MS) {
      this.#adopting = setTimeout(() => this.adopt(findings, typed), SETTLE_MS / 3);
    } else {
      const starts = { right: findings.colon?.start_s, ...typed };
      for (const landmark of this.all) {
        const found = findings.landmarks?.[landmark.name];
        const time = found?.time_s ?? findings.segments?.[landmark.name].start_s ?? starts[landmark.name];
        Object.assign(landmark, { time, earliest: found?.earliest_s, latest: found?.latest_s, source: found?.source });
      }
      this.#changed(this.#hint);
    }
  }

  /** Those in the way are spread over the room that is left, or else must be placed again. */
  place(name, wanted) {
    if (!this.#isEditable) return;
    const { all, gap, view } = this;
    const at = all.findIndex((each) => each.name === name);
    const time = clamp(wanted, at * gap, view.duration - (all.length - at) * gap);
    const wasWhole = this.#isWhole;
    const pushed = [];
    for (const side of [all.slice(0, at).reverse(), all.slice(at + 1)]) {
      const direction = side[0] === all[at + 1] ? 1 : -1;
      const blocking = side.filter((each) => (each.time - time) * direction < gap / 2);
      const bound = side[blocking.length]?.time ?? (direction > 0 ? view.duration : 0);
      blocking.forEach((each, n) => {
        setTime(each, wasWhole ? time + ((bound - time) * (n + 1)) / (blocking.length + 1) : undefined);
      });
      pushed.push(...blocking);
    }
    const names = pushed.map((each) => each.name).join(" and ");
    this.#move(all[at], time, pushed, names && `That also moved the start of the ${names} colon: please check.`);
  }

  placeEnd(end) {
    if (this.#isEditable) this.#report({ end });
  }

  /** Handles that would cover each other, or fall outside the view, line up beside it. */
  layOut() {
    const { view, placed } = this;
    let least = HANDLE_PX / 2;
    placed.forEach((landmark, n) => {
      const { handle, time, earliest, latest, source } = landmark;
      const x = clamp(view.x(time), least, view.width - (placed.length - n - 0.5) * HANDLE_PX);
      least = x + HANDLE_PX;
      handle.style.translate = `${x}px`;
      handle.classList.toggle("is-outside", !view.shows(time));
      [handle.ariaValueMin, handle.ariaValueMax] = this.#room(landmark).map((each) => each.toFixed(1));
      handle.ariaValueNow = time.toFixed(1);
      const range = latest > earliest && `between ${clock(earliest)} and ${clock(latest)}`;
      handle.ariaValueText = [clock(time), source, range].filter(Boolean).join(", ");
      handle.title = `${handle.ariaLabel}: ${handle.ariaValueText}`;
    });
  }

  #room(landmark) {
    const at = this.all.indexOf(landmark);
    const least = this.all.slice(0, at).reduce((bound, each) => (each.time ?? bound) + this.gap, 0);
    const most = this.all.slice(at + 1).reduceRight((bound, each) => (each.time ?? bound) - this.gap, this.view.duration - this.gap);
    return [Math.min(least, landmark.time), Math.max(most, landmark.time)];
  }

  #slide(landmark, time) {
    this.#move(landmark, clamp(time, ...this.#room(landmark)));
    this.seek(landmark.time);
  }

  #move(landmark, time, pushed = [], hint = "") {
    setTime(landmark, time);
    this.#movedAt = performance.now();
    clearTimeout(this.#adopting);
    this.#changed(hint);
    this.#report(Object.fromEntries([landmark, ...pushed].map((each) => [each.name, each.time ?? null])));
  }

  #report(detail) {
    this.root.dispatchEvent(new CustomEvent("landmarks-moved", { bubbles: true, detail }));
  }

  #changed(hint = "") {
    const next = this.#isEditable && this.all.find(({ time }) => time === undefined);
    for (const landmark of this.all) {
      landmark.handle.hidden = landmark.time === undefined;
      landmark.button.classList.toggle("is-next", landmark === next);
    }
    this.#hint = hint;
    const text = next ? `To score the segments, find where the ${next.name} colon starts and press ${next.button.textContent}.` : hint;
    const element = this.root.querySelector(".player-hint");
    if (element.textContent !== text) element.textContent = text;
    this.layOut();
    this.dispatchEvent(new Event("change"));
  }

  #listen(landmark) {
    const { handle } = landmark;
    handle.addEventListener("keydown", (event) => {
      if (!(event.key in NUDGES_S) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (this.#isEditable) this.#slide(landmark, landmark.time + NUDGES_S[event.key] * (event.shiftKey ? 10 : 1));
    });
    handle.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      const isOutside = !this.view.shows(landmark.time);
      this.seek(landmark.time);
      if (!this.#isEditable || isOutside) return;
      handle.setPointerCapture(event.pointerId);
      this.#dragged = { fromX: event.clientX, offset: landmark.time - this.view.timeUnder(event) };
    });
    handle.addEventListener("pointermove", (event) => {
      const drag = this.#dragged;
      if (!drag || !(drag.hasBegun ||= Math.abs(event.clientX - drag.fromX) >= DRAG_FROM_PX)) return;
      const { start, span } = this.view;
      this.#slide(landmark, clamp(this.view.timeUnder(event) + drag.offset, start, start + span));
    });
    handle.addEventListener("lostpointercapture", () => (this.#dragged = undefined));
  }
}

function setTime(landmark, time) {
  const rounded = time && Math.round(time * 1000) / 1000;
  Object.assign(landmark, { time: rounded, earliest: rounded, latest: rounded, source: "given" });
}
