// The stretch of time that the timeline shows, and the gestures that seek in it and zoom it.
import { clamp } from "./numbers.js";

const NARROWEST_S = 4;
const WHEEL_PIXELS_PER_DOUBLING = 250;
const PIXELS_PER_LINE = 30;

export class View extends EventTarget {
  start = 0;

  constructor(element, duration) {
    super();
    Object.assign(this, { element, duration, span: duration, width: element.clientWidth });
    new ResizeObserver(() => {
      this.width = element.clientWidth;
      this.set(this.start, this.span);
    }).observe(element);
  }

  get isZoomed() {
    return this.span < this.duration;
  }

  x(time) {
    return ((time - this.start) / this.span) * this.width;
  }

  timeAt(x) {
    return this.start + (x / this.width) * this.span;
  }

  timeUnder({ clientX }) {
    return this.timeAt(clientX - this.element.getBoundingClientRect().left);
  }

  shows(time) {
    return time >= this.start && time <= this.start + this.span;
  }

  set(start, span = this.span) {
    this.span = this.#allowed(span);
    this.start = clamp(start, 0, this.duration - this.span);
    this.dispatchEvent(new Event("change"));
  }

  /** The given time stays where it is. */
  zoom(factor, time) {
    const span = this.#allowed(this.span / factor);
    this.set(time - ((time - this.start) / this.span) * span, span);
  }

  reveal(time) {
    if (!this.shows(time)) this.set(time - this.span * (time < this.start ? 0.8 : 0.2));
  }

  #allowed(span) {
    return Math.min(Math.max(span, NARROWEST_S), this.duration);
  }
}

export function listenToWheel(view) {
  const turn = (event) => {
    const unit = event.deltaMode ? PIXELS_PER_LINE : 1;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // With nothing left to zoom out of, the wheel scrolls the page as usual.
    if (!view.isZoomed && !event.ctrlKey && (sideways || event.deltaY > 0)) return;
    event.preventDefault();
    if (sideways) view.set(view.timeAt((event.deltaX || event.deltaY) * unit));
    else view.zoom(2 ** ((-event.deltaY * unit) / WHEEL_PIXELS_PER_DOUBLING), view.timeUnder(event));
  };
  view.element.addEventListener("wheel", turn, { passive: false });
}

/** One pointer seeks. Two zoom and scroll. */
export function listenToPointers(view, seek) {
  const { element } = view;
  const pointers = new Map();
  let isPinch = false;
  const scrub = (event) => seek(clamp(view.timeUnder(event), view.start, view.start + view.span));
  const grip = () => {
    const [a, b] = pointers.values();
    return { clientX: (a + b) / 2, spread: Math.max(Math.abs(a - b), 20) };
  };

  element.addEventListener("pointerdown", (event) => {
    if (event.button || event.target.closest(".player-landmark")) return;
    element.setPointerCapture(event.pointerId);
    isPinch = pointers.set(event.pointerId, event.clientX).size > 1;
    if (event.pointerType !== "touch") scrub(event); // a finger may yet scroll or pinch
  });
  element.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    if (!isPinch) return void scrub(event);
    if (pointers.size < 2) return;
    const before = grip();
    const held = view.timeUnder(before);
    pointers.set(event.pointerId, event.clientX);
    view.zoom(grip().spread / before.spread, held);
    view.set(view.start + held - view.timeUnder(grip()));
  });
  element.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !isPinch && event.pointerType === "touch") scrub(event);
  });
  element.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
}
