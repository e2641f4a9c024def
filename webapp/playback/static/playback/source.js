// Where one recording's pictures come from: the stored video, if the browser can play it, or else
// batches of frames that the server decodes on demand. `batch` in decoding.py describes them.
import { fetchJson } from "./fetching.js";
import { clamp, nearest, summed } from "./numbers.js";

const POLL_MS = 1500;
const UNFINISHED = ["waiting", "busy", "unreachable"];
const BATCHES_AHEAD = 4;
const MOST_BATCHES = 48;

export class Source extends EventTarget {
  state = "opening";
  cause = "";
  #opening;
  #hasVideoFailed = false;
  #batches = new Map(); // by address, with the last to be used at the end
  #wanted = []; // addresses, with the most urgent first
  #fetching;

  constructor(address, video) {
    super();
    Object.assign(this, { address, video });
    video.addEventListener("error", () => {
      this.#hasVideoFailed = true;
      this.dispatchEvent(new Event("change"));
    });
  }

  get isReady() {
    return this.state === "ready";
  }

  get isAwaited() {
    return UNFINISHED.includes(this.state);
  }

  get hasVideo() {
    return this.isReady && this.isDirect && !this.#hasVideoFailed;
  }

  open() {
    return (this.#opening ??= this.#ask(""));
  }

  frameAt(mediaTime) {
    return nearest(this.times, mediaTime) + 1;
  }

  /**
   * Something to draw, or undefined if that frame cannot be had. One call at a time.
   * While playing, `step` tells which frames are next, and `frame` is 1 plus a multiple of it.
   */
  async picture(frame, step) {
    await this.open();
    if (this.hasVideo) await this.#seek(frame);
    if (this.hasVideo) return this.video; // unless it has just failed
    if (!this.times || frame > this.times.length) return undefined;
    const jpeg = await this.#jpeg(frame, step ?? 1, step ? BATCHES_AHEAD : 0);
    return jpeg?.length ? createImageBitmap(new Blob([jpeg])).catch(() => undefined) : undefined;
  }

  async #seek(frame) {
    const { video, times } = this;
    if (!video.src) {
      video.src = `${this.address}video.mp4?player`;
      await this.#until("loadeddata");
    }
    if (!this.hasVideo) return;
    // A little into the frame, since browsers round their clock.
    const at = clamp(frame, 1, times.length) - 1;
    video.currentTime = times[at] + Math.min(((times[at + 1] ?? Infinity) - times[at]) / 2, 0.004);
    await this.#until("seeked");
  }

  #until(name) {
    return new Promise((resolve) => {
      const over = new AbortController();
      const finish = () => resolve(over.abort());
      for (const each of [name, "error"]) this.video.addEventListener(each, finish, { signal: over.signal });
    });
  }

  async #jpeg(frame, step, ahead) {
    const place = (frame - 1) / step;
    const first = Math.floor(place / this.batchFrames);
    const last = Math.min(first + ahead, Math.floor((this.times.length - 1) / step / this.batchFrames));
    this.#wanted = Array.from({ length: last + 1 - first }, (_, n) => `${this.address}batches/${step}/${first + n}`);
    const [address] = this.#wanted;
    this.#fetchNext();
    while (!this.#batches.has(address) && this.#fetching) await this.#fetching;
    const batch = this.#batches.get(address);
    if (batch) this.#keep(address, batch);
    return batch?.[place % this.batchFrames];
  }

  /** One at a time and in order, so that the server's decoder goes on without seeking. */
  #fetchNext() {
    const address = this.#wanted.find((each) => !this.#batches.has(each));
    if (this.#fetching || !address || !this.isReady) return;
    this.#fetching = this.#fetch(address).then(() => {
      this.#fetching = undefined;
      this.#fetchNext();
    });
  }

  async #fetch(address) {
    try {
      const response = await fetch(address, { redirect: "error" });
      if (response.ok) return this.#keep(address, jpegsIn(await response.arrayBuffer()));
      if (response.status !== 404) return this.#update({ state: response.status === 503 ? "busy" : "unreachable" });
      this.#keep(address, []); // it does not decode, and is asked for again when it is next shown
      setTimeout(() => this.#batches.delete(address), POLL_MS);
    } catch {
      this.#update({ state: "unreachable" });
    }
  }

  #keep(address, batch) {
    this.#batches.delete(address);
    this.#batches.set(address, batch);
    if (this.#batches.size > MOST_BATCHES) this.#batches.delete(this.#batches.keys().next().value);
  }

  async #ask(path) {
    this.#update(await fetchJson(this.address + path).catch(() => ({ state: "unreachable" })));
  }

  #update({ state, cause = "", layout }) {
    if (layout) {
      const { timeStepsUs, ...rest } = layout;
      Object.assign(this, rest, { times: summed(timeStepsUs, 1e6) });
    }
    const isNew = state !== this.state;
    Object.assign(this, { state, cause });
    if (this.isAwaited) setTimeout(() => this.#ask(state === "waiting" ? "state" : ""), POLL_MS);
    if (isNew) this.dispatchEvent(new Event("change"));
  }
}

function jpegsIn(buffer) {
  const [view, jpegs] = [new DataView(buffer), []];
  for (let at = 0; at < buffer.byteLength; at += 4 + jpegs.at(-1).length) {
    jpegs.push(new Uint8Array(buffer, at + 4, view.getUint32(at)));
  }
  return jpegs;
}
