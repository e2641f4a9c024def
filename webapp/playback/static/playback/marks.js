// Marking a stretch: one press at either end of it.
import { clock } from "./numbers.js";

export class Marks extends EventTarget {
  begunAt; // the end that has been set, while the other is sought

  constructor(root) {
    super();
    this.root = root;
    this.kind = root.querySelector(".player-marking select");
    this.titles = Object.fromEntries([...this.kind.options].map(({ value, text }) => [value, text]));
  }

  mark(time) {
    if (this.begunAt === undefined) return this.#begin(time);
    if (time === this.begunAt) return;
    const [start_s, end_s] = [this.begunAt, time].map((each) => Number(each.toFixed(3))).sort((a, b) => a - b);
    const detail = { start_s, end_s, kind: this.kind.value };
    this.root.dispatchEvent(new CustomEvent("stretch-marked", { bubbles: true, detail }));
    this.cancel();
  }

  cancel() {
    this.#begin(undefined);
  }

  #begin(time) {
    this.begunAt = time;
    const isBegun = time !== undefined;
    const [button, cancel] = this.root.querySelectorAll(".player-marking button");
    if (cancel === document.activeElement) button.focus();
    button.textContent = isBegun ? "to here" : "from here";
    button.classList.toggle("is-next", isBegun);
    cancel.hidden = !isBegun;
    const hint = isBegun ? `The stretch starts at ${clock(time)}. Find its other end and press “to here”.` : "";
    this.root.querySelector(".player-hint.of-mark").textContent = hint;
    this.dispatchEvent(new Event("change"));
  }
}
