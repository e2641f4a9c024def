// Keeps the server's draft, and every part of the page that shows it, in step with the form.

const SETTLED_MS = 500;
const CONFLICT = 409;
const NO_ANSWER = { problems: ["The server did not answer, or you have been signed out."] };

export class Draft {
  #form;
  #onFindings;
  #timer;
  #wanted = null; // "preview" or "save": what to send once the request under way has ended
  #running = null;
  #unsaved = false;
  isOutdated = false;

  constructor(form, onFindings) {
    this.#form = form;
    this.#onFindings = onFindings;
    addEventListener("pagehide", () => {
      if (this.#unsaved) navigator.sendBeacon(form.dataset.correct, new FormData(form));
    });
  }

  /** Scores at once, and saves when the changes pause. */
  changing() {
    this.#request("preview");
    this.#timer = setTimeout(() => this.save(), SETTLED_MS);
  }

  save() {
    this.#request("save");
  }

  /** Sends no more, and waits until the form holds the stamp of the last save. */
  async finish() {
    clearTimeout(this.#timer);
    this.#wanted = null;
    await this.#running;
    this.#unsaved = false;
    return !this.isOutdated;
  }

  #request(kind) {
    clearTimeout(this.#timer);
    if (this.isOutdated) return;
    this.#unsaved = true;
    this.#wanted = kind;
    this.#running ??= this.#run();
  }

  async #run() {
    while (this.#wanted && !this.isOutdated) {
      const isPreview = this.#wanted === "preview";
      this.#wanted = null;
      this.#unsaved = isPreview; // a save that is under way outlives the page
      this.#show(await this.#post(isPreview), isPreview);
    }
    this.#running = null;
  }

  async #post(isPreview) {
    const body = new FormData(this.#form);
    if (isPreview) body.set("preview", "");
    try {
      const options = { method: "POST", body, headers: { Accept: "application/json" }, keepalive: true };
      const response = await fetch(this.#form.dataset.correct, options);
      return response.ok || response.status === CONFLICT ? await response.json() : NO_ANSWER;
    } catch {
      return NO_ANSWER;
    }
  }

  #show(answer, isPreview) {
    const problems = answer.conflict ? [answer.conflict] : (answer.problems ?? []);
    const items = problems.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
    document.getElementById("problems").replaceChildren(...items);
    const saving = document.getElementById("saving");
    if (answer.conflict) this.#stop();
    if (problems.length) {
      saving.textContent = "Not saved";
      return;
    }
    replaceParts(answer.html);
    this.#form.elements.seen.value = answer.seen;
    this.#form.elements.stamp.value = answer.stamp;
    // An answer that the form has overtaken would pull a dragged landmark back.
    if (!this.#wanted) this.#onFindings(answer.findings);
    if (isPreview) return;
    saving.textContent = "Draft saved";
    document.getElementById("discard").hidden = false;
  }

  #stop() {
    this.isOutdated = true;
    this.#unsaved = false;
    for (const control of this.#form.elements) control.disabled = true;
    document.getElementById("reload").hidden = false;
    this.#form.dispatchEvent(new Event("outdated"));
  }
}

function replaceParts(html) {
  const parts = document.createElement("template");
  parts.innerHTML = html;
  for (const part of [...parts.content.children]) {
    const shown = document.getElementById(part.id);
    if (!shown.isEqualNode(part)) shown.replaceWith(part);
  }
}
