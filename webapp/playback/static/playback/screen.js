// One recording on the stage. A frame and its mask are painted together, so they cannot part.
import { Masks } from "./masks.js";
import { clock, nearest } from "./numbers.js";
import { Source } from "./source.js";
import { UNUSABLE } from "./track.js";

const MASKS_AHEAD = 100;
const SAME_TIME_S = 0.001;

export class Screen {
  frame = 0; // the one on show
  wanted = 0; // the last one asked for
  isMasked = false;
  onPlayed = null; // set while it plays every frame, and not only those analysed
  #step; // see `Source.picture`
  #showing;
  #picture;
  #hasRun = false; // since the last seek
  #hasTimedSnapshots = false; // Firefox's do not carry the time of their pixels

  constructor(element, { track, recording, address, maskLayout, name }) {
    Object.assign(this, { element, track, recording, name });
    this.video = element.querySelector("video");
    this.context = element.querySelector("canvas").getContext("2d");
    this.source = new Source(address, this.video);
    this.masks = maskLayout && new Masks(address, maskLayout, recording);
    this.video.requestVideoFrameCallback(this.#presented);
    this.video.addEventListener("play", () => (this.#hasRun = true));
    new ResizeObserver(() => this.paint()).observe(element);
  }

  /** A capsule's frames differ too much for a neighbour's mask to stand in. */
  get mustBeStepped() {
    return this.track.isCapsule && this.isMasked && !this.#hasTimedSnapshots;
  }

  /** While one frame is being fetched, only the last of those asked for waits its turn. */
  show(frame, step) {
    [this.wanted, this.#step] = [frame, step];
    return (this.#showing ??= this.#catchUp());
  }

  async setMasked(isMasked) {
    this.isMasked = isMasked && Boolean(this.masks);
    if (this.frame) await this.#loadMask(this.frame);
    this.paint();
  }

  paint() {
    if (!this.frame || this.element.hidden || this.video.seeking) return;
    // A running video moves on while we paint. A snapshot carries the time of its own pixels.
    const canSnap = this.isMasked && this.#picture === this.video && this.video.readyState > this.video.HAVE_METADATA;
    const snapshot = canSnap ? new VideoFrame(this.video) : undefined;
    if (snapshot) this.#takeFrameFrom(snapshot);
    const { context, recording } = this;
    const index = nearest(recording.frames, this.frame);
    // In motion the nearest mask stands in. A frame that is held shows its own, or none.
    const isAnalysed = recording.frames[index] === this.frame || Boolean(this.onPlayed);
    const wantsMask = this.isMasked && isAnalysed && Boolean(this.#picture);
    this.#clear();
    if (this.#picture && (wantsMask || this.#picture !== this.video)) {
      context.drawImage(snapshot ?? this.#picture, 0, 0, context.canvas.width, context.canvas.height);
    }
    snapshot?.close();
    const lacksMask = wantsMask && !this.masks.draw(context, index);
    this.video.hidden = this.#picture !== this.video;
    this.element.dataset.frame = this.frame;
    this.#describe(isAnalysed ? recording.rows[index] : undefined, lacksMask);
  }

  /** Snapshots are trusted once one has stated the very start of a frame past the first. */
  #takeFrameFrom({ timestamp }) {
    const frame = this.source.frameAt(timestamp / 1e6);
    this.#hasTimedSnapshots ||= frame > 1 && Math.abs(this.source.times[frame - 1] - timestamp / 1e6) < SAME_TIME_S;
    if (this.#hasTimedSnapshots) this.frame = frame;
  }

  async #catchUp() {
    let frame;
    do {
      const step = this.#step;
      frame = this.wanted;
      if (step) this.#loadMask(frame, MASKS_AHEAD);
      await this.#loadMask(frame);
      const isHeld = this.#picture === this.video && this.source.hasVideo && !this.#hasRun;
      if (frame !== this.frame || !isHeld) {
        const picture = await this.source.picture(frame, step);
        this.#picture?.close?.();
        this.#picture = picture;
      }
      [this.frame, this.#hasRun] = [frame, false];
      this.paint();
    } while (frame !== this.wanted);
    this.#showing = undefined;
  }

  #presented = (_, { mediaTime }) => {
    this.video.requestVideoFrameCallback(this.#presented);
    if (this.video.seeking || this.#showing || this.#picture !== this.video) return;
    if (this.onPlayed) {
      this.frame = this.source.frameAt(mediaTime);
      for (const ahead of [0, MASKS_AHEAD]) this.#loadMask(this.frame, ahead);
    }
    this.paint();
    this.onPlayed?.(this.frame);
  };

  #loadMask(frame, ahead = 0) {
    return this.isMasked && this.masks.load(nearest(this.recording.frames, frame) + ahead);
  }

  #clear() {
    const { canvas } = this.context;
    const { videoWidth, videoHeight } = this.video;
    const aspect = videoWidth / videoHeight || this.source.aspect || this.#picture?.width / this.#picture?.height || 1;
    const height = Math.min(this.element.clientHeight, this.element.clientWidth / aspect);
    const size = [height * aspect, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    this.context.clearRect(0, 0, ...size);
  }

  #describe(row, lacksMask) {
    const score = this.track.scores[row];
    const parts = [this.name, `Frame ${this.frame.toLocaleString("en")}`];
    const chip = document.createElement("span");
    if (row === undefined) parts.push("not analysed");
    else if (score === UNUSABLE) parts.push("unusable");
    else {
      parts.push(`${this.track.visiblePercent[row]}% visible`);
      Object.assign(chip, { className: `score s${score}`, textContent: score });
    }
    if (this.element.matches(".is-absent")) parts.push(`taken at ${clock(this.recording.timeOf(this.frame))}`);
    if (!this.#picture) parts.push("no picture");
    if (lacksMask) parts.push("mask not loaded");
    const text = parts.filter(Boolean).join(" · ");
    this.element.querySelector("figcaption").replaceChildren(...(chip.className ? [chip, text] : [text]));
  }
}
