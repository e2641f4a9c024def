// The card that asks what would settle the verdict. A choice fills in fields of the panel.

import { clock } from "../playback/numbers.js";
import { enter } from "./fields.js";

const PLAYHEAD = "playhead";
const LOOKING_MS = 400; // a second click or key that comes sooner was meant for the last question

export class Questions {
  #card = document.getElementById("questions");
  #undoButton = document.getElementById("undo");
  #undoings = []; // for each answer, what takes it back
  #shown = "";
  #acceptsFrom = 0;

  constructor(form, player, save) {
    Object.assign(this, { form, player, save });
    this.#card.addEventListener("click", ({ target }) => {
      const values = target.closest("[data-values]")?.dataset.values;
      if (values) this.#choose(JSON.parse(values));
      else if (target.closest("#undo")) this.#undo();
      else if (target.closest("[data-replay]")) this.#loop(false);
    });
    // It listens first, since the player has a use for some of these keys too.
    document.addEventListener("keydown", (event) => this.#press(event), { capture: true });
    this.update();
    this.#acceptsFrom = 0;
    if (this.#question.childElementCount) this.#card.focus({ preventScroll: true });
  }

  get #question() {
    return document.getElementById("question");
  }

  /** The server has sent the question that comes next. */
  update() {
    const { kind, loop } = this.#question.dataset;
    const isNew = `${kind} ${loop}` !== this.#shown;
    this.#shown = `${kind} ${loop}`;
    const isAfterAnswer = this.#acceptsFrom === Infinity;
    if (isAfterAnswer && loop) this.#revealPicture();
    if (isNew || isAfterAnswer) this.#acceptsFrom = performance.now() + LOOKING_MS;
    this.#card.ariaBusy = null;
    if (isNew) this.#loop(matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  stop() {
    this.#card.inert = true;
  }

  #revealPicture() {
    const hiddenPx = this.player.querySelector(".player-stage").getBoundingClientRect().bottom - innerHeight;
    if (hiddenPx > 0) scrollBy(0, Math.min(hiddenPx, this.#card.getBoundingClientRect().top));
  }

  #loop(isStill) {
    const { loop } = this.#question.dataset;
    const detail = loop ? { ...JSON.parse(loop), isStill } : null;
    this.player.dispatchEvent(new CustomEvent("loop-changed", { detail }));
  }

  #choose(values) {
    const { timeS } = this.player.dataset;
    if (performance.now() < this.#acceptsFrom || (!timeS && Object.values(values).includes(PLAYHEAD))) return;
    const resolved = (value) => (value === PLAYHEAD ? clock(Number(timeS), true) : value);
    this.#undoings.push(Object.entries(values).map(([name, value]) => enter(this.form, name, resolved(value))));
    this.#send();
  }

  #undo() {
    for (const undo of this.#undoings.pop()) undo();
    this.#send();
  }

  #send() {
    this.#acceptsFrom = Infinity;
    this.#card.ariaBusy = "true";
    this.#card.focus({ preventScroll: true });
    this.#undoButton.hidden = !this.#undoings.length;
    this.save();
  }

  #press(event) {
    const { target, key } = event;
    const isListening = target === document.body || target.closest("#questions, #player");
    if (!isListening || target.matches("select") || event.ctrlKey || event.metaKey || event.altKey) return;
    const button = [...this.#card.querySelectorAll("[aria-keyshortcuts]")].find((each) => each.ariaKeyShortcuts === key.toLowerCase());
    if (!button || button.hidden || this.#card.inert || document.querySelector(":modal, :fullscreen")) return;
    event.preventDefault();
    if (!event.repeat) button.click();
  }
}
