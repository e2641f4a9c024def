// Keeps the server's draft, and every part of the page that shows it, in step with the form.

import { holdForReload, takeHeld } from "../clearlumen/unsaved.js";
import { restore, valuesOf } from "./fields.js";

const SETTLED_MS = 500;
const TYPING_PAUSE_MS = 1500;
const RETRY_MS = 2000;
const PATIENCE_MS = 20_000;
const CONFLICT = 409;
const NO_ANSWER = "The server does not answer, or you are signed out. Your changes will be sent again.";

export class Draft {
  #form;
  #onAnswer;
  #timer;
  #wanted = null; // "preview" or "save": what to send once the request under way has ended
  #running = null;
  #changes = 0;
  #savedChanges = 0;
  #isUnanswered = false;
  #hasProblems = false;
  isOutdated = false;

  constructor(form, onAnswer) {
    this.#form = form;
    this.#onAnswer = onAnswer;
    addEventListener("pagehide", () => this.#isUnsaved && this.#saveOnLeaving());
    addEventListener("beforeunload", (event) => this.#isUnsaved && this.#isUnanswered && event.preventDefault());
    addEventListener("online", () => this.#isUnanswered && this.#request("save"));
    const held = takeHeld();
    if (held?.user === form.dataset.user) {
      restore(form, held.values);
      this.save();
    }
  }

  get #isUnsaved() {
    return this.#savedChanges < this.#changes && !this.isOutdated;
  }

  /** Scores at once, and saves when the changes pause. */
  changing() {
    this.#changed();
    this.#request("preview");
    this.#saveIn(SETTLED_MS);
  }

  typing() {
    this.#changed();
    this.#saveIn(TYPING_PAUSE_MS);
  }

  save() {
    this.#changed();
    this.#request("save");
  }

  /** Whether the server has all that the form holds. */
  async flush() {
    if (this.#isUnsaved && this.#wanted !== "save") this.#request("save");
    await this.#running;
    return !this.isOutdated && !this.#isUnsaved && !this.#hasProblems;
  }

  /** Sends no more, and waits until the form holds the stamp of the last save. */
  async abandon() {
    this.#wanted = null;
    await this.#running;
    clearTimeout(this.#timer);
    this.#savedChanges = this.#changes;
    return !this.isOutdated;
  }

  #changed() {
    this.#changes++;
    if (!this.#isUnanswered) say("Saving…");
  }

  #saveIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#request("save"), delay);
  }

  #request(kind) {
    clearTimeout(this.#timer);
    if (this.isOutdated) return;
    this.#wanted = kind;
    this.#running ??= this.#run();
  }

  async #run() {
    while (this.#wanted && !this.isOutdated) {
      const [isPreview, changes] = [this.#wanted === "preview", this.#changes];
      this.#wanted = null;
      const answer = await this.#post(isPreview);
      this.#isUnanswered = !answer;
      if (!answer) this.#retry();
      else if (answer.conflict) this.#stop(answer.conflict);
      else this.#show(answer, isPreview, changes);
    }
    this.#running = null;
  }

  async #post(isPreview) {
    this.#form.elements.sequence.value++;
    const body = new FormData(this.#form);
    if (isPreview) body.set("preview", "");
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const options = { method: "POST", body, headers: { Accept: "application/json" }, keepalive: true, signal };
      const response = await fetch(this.#form.dataset.correct, options);
      return response.ok || response.status === CONFLICT ? await response.json() : undefined;
    } catch {
      return undefined;
    }
  }

  /** A reload may overtake this last request, so the new page is handed the same values. */
  #saveOnLeaving() {
    this.#post(false);
    const names = [...this.#form.elements].map(({ name }) => name).filter((name) => !["", "next", "csrfmiddlewaretoken"].includes(name));
    holdForReload({ user: this.#form.dataset.user, values: valuesOf(this.#form, names) });
  }

  #retry() {
    say("Not saved yet", [NO_ANSWER]);
    this.#saveIn(RETRY_MS);
  }

  #show(answer, isPreview, changes) {
    replaceParts(answer.html);
    this.#form.elements.seen.value = answer.seen;
    this.#form.elements.stamp.value = answer.stamp;
    this.#hasProblems = answer.problems.length > 0;
    if (!isPreview) this.#savedChanges = changes;
    const saved = answer.is_draft ? "Draft saved" : "";
    say(this.#isUnsaved ? "Saving…" : this.#hasProblems ? "Not all saved" : saved, answer.problems);
    document.getElementById("discard").hidden = !answer.is_draft;
    // An answer that the form has overtaken would pull a dragged landmark back.
    if (!this.#wanted) this.#onAnswer(answer);
  }

  #stop(conflict) {
    this.isOutdated = true;
    say("Not saved", [conflict]);
    for (const control of this.#form.elements) control.disabled = true;
    document.getElementById("reload").hidden = false;
    this.#form.dispatchEvent(new Event("outdated"));
  }
}

function say(state, problems) {
  const [saving, list] = ["saving", "problems"].map((id) => document.getElementById(id));
  if (saving.textContent !== state) saving.textContent = state;
  if (!problems || list.textContent === problems.join("")) return;
  list.replaceChildren(...problems.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
}

function replaceParts(html) {
  const parts = document.createElement("template");
  parts.innerHTML = html;
  for (const part of [...parts.content.children]) {
    const shown = document.getElementById(part.id);
    if (!shown.isEqualNode(part)) shown.replaceWith(part);
  }
}
