// Where one recording's pictures come from: its video, or single frames until that is ready.
import { fetchJson } from "./fetching.js";
import { clamp, nearest, summed } from "./numbers.js";

const POLL_MS = 1500;
const UNFINISHED = ["waiting", "preparing", "unreachable"];

export class Source extends EventTarget {
  state = "opening";
  cause = "";
  progress = 0;
  #opening;

  constructor(address, video) {
    super();
    Object.assign(this, { address, video });
    video.addEventListener("error", () => {
      const isNetwork = video.error.code === MediaError.MEDIA_ERR_NETWORK;
      const cause = isNetwork ? "The connection to the video was lost." : "The video could not be played.";
      this.#update({ state: "failed", cause });
    });
  }

  get hasVideo() {
    return this.state === "ready";
  }

  /** This also asks the server for a playback copy, where one is needed. */
  open() {
    return (this.#opening ??= this.#ask(""));
  }

  frameAt(mediaTime) {
    return nearest(this.times, mediaTime) + 1;
  }

  /** Something to draw, or undefined if that frame cannot be had. */
  async picture(frame) {
    await this.open();
    if (this.hasVideo) return this.#seek(frame);
    if (this.state === "gone") return undefined;
    const image = new Image();
    image.src = `${this.address}frames/${frame}.jpg`;
    return image.decode().then(() => image, () => undefined);
  }

  async #seek(frame) {
    const { video, times } = this;
    if (!video.src) {
      video.src = `${this.address}video.mp4?player`;
      await this.#until("loadeddata");
    }
    if (!this.hasVideo) return undefined;
    // A little into the frame, since browsers round their clock.
    const at = clamp(frame, 1, times.length) - 1;
    video.currentTime = times[at] + Math.min(((times[at + 1] ?? Infinity) - times[at]) / 2, 0.004);
    await this.#until("seeked");
    return this.hasVideo ? video : undefined;
  }

  #until(name) {
    return new Promise((resolve) => {
      const over = new AbortController();
      const finish = () => resolve(over.abort());
      for (const each of [name, "error"]) this.video.addEventListener(each, finish, { signal: over.signal });
    });
  }

  async #ask(path) {
    const answer = await fetchJson(this.address + path).catch(() => ({ state: "unreachable" }));
    this.#update(answer);
    if (UNFINISHED.includes(answer.state)) {
      const next = answer.state === "unreachable" ? path : `state${this.times ? "" : "?layout"}`;
      setTimeout(() => this.#ask(next), POLL_MS);
    }
  }

  #update({ state, cause = "", progress = 0, layout }) {
    if (layout) Object.assign(this, { aspect: layout.aspect, times: summed(layout.timeStepsUs, 1e6) });
    const isNew = state !== this.state;
    Object.assign(this, { state, cause, progress });
    this.dispatchEvent(new Event("progress"));
    if (isNew) this.dispatchEvent(new Event("change"));
  }
}
