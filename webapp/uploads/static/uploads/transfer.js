// Send one file in parts. After a break it goes on from what the server says it has.
const PAUSES_S = [1, 2, 4, 8, 15, 30, 30, 30];
const SIGNED_OUT = "Your session has ended. Sign in again, and start the upload afresh.";

export class Refusal extends Error {
  constructor({ detail, fields }, status) {
    super(detail ?? (fields ? "Some details need correcting." : `The server answered ${status}.`));
    this.fields = fields;
    this.isFinal = [404, 422].includes(status);
    this.mayPass = [500, 502, 503, 504].includes(status);
  }
}

export async function isDicom(file) {
  return (await file.slice(128, 132).text()) === "DICM";
}

async function ask(address, options) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const response = await fetch(address, { ...options, headers: { "X-CSRFToken": token } });
  if (response.redirected || response.status === 401) throw new Refusal({ detail: SIGNED_OUT });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Refusal(answer, response.status);
  return answer;
}

function pause(seconds, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, 1000 * seconds);
    signal.addEventListener("abort", resolve);
  });
}

export class Transfer {
  received = 0;
  #places = null;
  #fields = "";

  constructor(file, partSize) {
    this.file = file;
    this.partSize = partSize;
  }

  // A broken transfer goes on, unless its patient or other details have been changed since.
  async begin(address, fields, signal) {
    fields.set("name", this.file.name);
    fields.set("size", this.file.size);
    if (this.#places && this.#fields === String(fields)) return;
    await this.discard();
    this.#fields = String(fields);
    this.#places = await ask(address, { method: "POST", body: fields, signal });
  }

  async send(signal, onProgress, onBreak) {
    for (let failures = 0; this.received < this.file.size; ) {
      const body = await this.#nextPart();
      try {
        const answer = await ask(this.#places.parts + this.received, { method: "PUT", body, signal });
        this.received = answer.received;
        failures = 0;
        onProgress();
      } catch (error) {
        if (error.mayPass === false || signal.aborted || failures === PAUSES_S.length) throw error;
        onBreak();
        await pause(PAUSES_S[failures++], signal);
      }
    }
  }

  async #nextPart() {
    try {
      return await this.file.slice(this.received, this.received + this.partSize).arrayBuffer();
    } catch {
      throw new Refusal({ detail: "The file has changed, or can no longer be read." }, 422);
    }
  }

  // If the server cannot be told, it clears the parts away later by itself.
  async discard() {
    if (this.#places) await ask(this.#places.cancel, { method: "POST" }).catch(() => {});
    this.#places = null;
    this.received = 0;
  }
}
