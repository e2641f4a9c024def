// The playhead. One video shows every frame; a capsule's frames, and cameras side by side, are stepped.
import { clamp, nearest } from "./numbers.js";

const CAPSULE_FRAMES_PER_S = 10; // for each camera, at normal speed
const ABSENT_AFTER_S = 10;
const SLOWEST_RATE = 0.0625; // what browsers accept
const FASTEST_RATE = 16;
const MOST_SHOWN_PER_S = 31; // of frames that come in batches
const LONGEST_LAG_MS = 120; // it catches up so much; after a longer wait it goes on from where it stood
const LONGEST_LOOPING_MS = 30_000; // a running video keeps the session alive

export class Transport extends EventTarget {
  row = 0;
  time = 0;
  speed = 1;
  isPlaying = false;
  #run = 0; // a newer command makes an older one give up
  #leader;
  #loop; // its first and last row, and the timer that ends it

  constructor(track, screens) {
    super();
    Object.assign(this, { track, screens });
    for (const screen of screens) {
      screen.source.addEventListener("change", () => screen.element.hidden || this.goTo(this.row));
      screen.video.addEventListener("ended", () => screen === this.#leader && this.#playOn());
    }
  }

  /** One for each lane: the last to have started by this row. */
  get onShow() {
    const current = (lane) => lane.findLast((each) => each.rows[0] <= this.row) ?? lane[0];
    return this.track.lanes.map((lane) => this.screens[current(lane).position]);
  }

  /** `position` names a recording, where two have a frame at that time. */
  seek(time, position) {
    this.endLoop();
    const recording = this.track.recordings[position];
    const row = this.track.rowAt(time);
    const own = recording?.rows[nearest(recording.times, time)] ?? row;
    return this.goTo(this.track.times[own] === this.track.times[row] ? row : own);
  }

  /** Repeats a stretch until the next command, and at last rests at `stillAt`. */
  loop(start, end, stillAt) {
    this.endLoop();
    const [first, last] = [this.track.rowAt(start), this.track.rowAt(end)];
    this.isPlaying = first < last;
    if (!this.isPlaying) return this.seek(stillAt);
    this.#loop = { first, last, timer: setTimeout(() => this.seek(stillAt), LONGEST_LOOPING_MS) };
    return this.goTo(first);
  }

  /** The caller goes on to a frame, which stops the video. */
  endLoop() {
    if (!this.#loop) return false;
    clearTimeout(this.#loop.timer);
    [this.#loop, this.isPlaying] = [undefined, false];
    return true;
  }

  skip(seconds) {
    this.endLoop();
    const row = this.track.rowAt(this.time + seconds);
    return this.goTo(row === this.row ? this.track.stepped(row, Math.sign(seconds)) : row);
  }

  step(steps) {
    this.endLoop();
    this.isPlaying = false;
    // From between two analysed frames, the nearer one may be the next.
    const isAhead = (this.track.times[this.row] - this.time) * steps > 1e-6 && !this.#leader;
    return this.goTo(isAhead ? this.row : this.track.stepped(this.row, steps));
  }

  async stepVideo(steps) {
    const [screen] = this.onShow;
    const frame = screen.wanted + steps;
    const { frames } = screen.recording;
    if (this.track.isCapsule || this.isPlaying || frame < 1 || frame > frames.at(-1)) return this.step(steps);
    this.#follow(screen, frame);
    return screen.show(frame);
  }

  toggle() {
    this.isPlaying = !this.endLoop() && !this.isPlaying;
    if (this.isPlaying) this.dispatchEvent(new Event("play"));
    return this.goTo(this.isPlaying && this.row === this.track.length - 1 ? 0 : this.row);
  }

  setSpeed(speed) {
    this.speed = speed;
    if (this.#leader) this.#setRate();
  }

  async goTo(row) {
    const run = ++this.#run;
    if (this.#leader) {
      this.#leader.onPlayed = null;
      this.#leader.video.pause();
      this.#leader = undefined;
    }
    await this.#show(row);
    if (run !== this.#run || !this.isPlaying) return;
    if (this.onShow.some(({ source }) => source.isAwaited)) return; // its next change comes back here
    if (this.#canRunByItself()) this.#lead(this.onShow[0], run);
    else await this.#stepThrough(run);
  }

  #show(row) {
    Object.assign(this, { row, time: this.track.times[row] });
    const { onShow } = this;
    for (const screen of this.screens) screen.element.hidden = !onShow.includes(screen);
    this.dispatchEvent(new Event("move"));
    const showing = onShow.map((screen) => {
      const { frames, times } = screen.recording;
      const index = screen.recording.indexAtRow(row);
      screen.element.classList.toggle("is-absent", Math.abs(times[index] - this.time) > ABSENT_AFTER_S);
      return screen.show(frames[index], this.isPlaying ? 1 : undefined);
    });
    return Promise.all(showing);
  }

  #canRunByItself() {
    const [screen, other] = this.onShow;
    const canRun = screen.source.hasVideo ? !screen.mustBeStepped : screen.source.isReady && !this.track.isCapsule;
    return !other && canRun && this.row < screen.recording.rows.at(-1);
  }

  #lead(screen, run) {
    this.#leader = screen;
    screen.onPlayed = (frame) => {
      this.#follow(screen, frame);
      if (this.row >= this.#loop?.last) this.goTo(this.#loop.first);
      else if (screen.mustBeStepped) this.goTo(this.row);
    };
    if (!screen.source.hasVideo) return void this.#playBatches(screen, run);
    this.#setRate();
    screen.video.play().catch((error) => {
      if (error.name !== "AbortError" && this.isPlaying) this.toggle();
    });
  }

  async #playBatches(screen, run) {
    const { recording, source } = screen;
    const { frames, times } = recording;
    const framesPerS = (frames.at(-1) - frames[0]) / (times.at(-1) - times[0]);
    let [due, before] = [this.time, performance.now()];
    while (run === this.#run) {
      const now = await new Promise(requestAnimationFrame);
      if (run !== this.#run) return;
      due += (clamp(now - before, 0, LONGEST_LAG_MS) / 1000) * this.speed;
      before = now;
      const step = clamp(Math.ceil((framesPerS * this.speed) / MOST_SHOWN_PER_S), 1, source.longestStep);
      const after = (frame) => frame + step - ((frame - 1) % step);
      let frame = screen.wanted;
      while (frame <= frames.at(-1) && recording.timeOf(after(frame)) <= due) frame = after(frame);
      if (frame > frames.at(-1)) return this.#playOn();
      if (frame === screen.wanted) continue;
      await screen.show(frame, step);
      if (run === this.#run) screen.onPlayed(frame);
    }
  }

  #follow({ recording }, frame) {
    this.row = recording.rows[nearest(recording.frames, frame)];
    this.time = Math.min(recording.timeOf(frame), this.track.duration);
    this.dispatchEvent(new Event("move"));
  }

  #setRate() {
    const { video, source, recording } = this.#leader;
    const { frames, times } = recording;
    const mediaS = source.times[Math.min(frames.at(-1), source.times.length) - 1];
    const meantS = this.track.isCapsule ? (frames.length - 1) / CAPSULE_FRAMES_PER_S : times.at(-1) - times[0];
    const normal = Math.round((100 * mediaS) / meantS) / 100 || 1;
    video.playbackRate = clamp(this.speed * normal, SLOWEST_RATE, FASTEST_RATE);
  }

  #playOn() {
    const next = this.#leader.recording.rows.at(-1) + 1;
    if (next > this.#loop?.last) return void this.goTo(this.#loop.first);
    this.isPlaying = next < this.track.length;
    this.goTo(Math.min(next, this.track.length - 1));
  }

  /** Where decoding is slow it falls behind: up to normal speed, no frame is left out. */
  async #stepThrough(run) {
    const { track } = this;
    const cameras = track.lanes.length;
    const rowsPerS = track.isCapsule ? CAPSULE_FRAMES_PER_S * cameras : track.length / track.duration;
    let [owed, before] = [0, performance.now()];
    while ((this.#loop || this.row < track.length - 1) && !this.#canRunByItself()) {
      const now = await new Promise(requestAnimationFrame);
      if (run !== this.#run) return;
      owed += (Math.max(now - before, 0) / 1000) * rowsPerS * this.speed;
      before = now;
      if (owed < 1) continue;
      if (this.row >= this.#loop?.last) return void this.goTo(this.#loop.first);
      const most = this.speed > 1 ? this.speed * cameras : 1;
      const row = track.stepped(this.row, Math.floor(Math.min(owed, most)));
      owed = Math.min(owed - (row - this.row), most);
      await this.#show(row);
      if (run !== this.#run) return;
    }
    this.isPlaying = this.row < track.length - 1;
    this.goTo(this.row);
  }
}
