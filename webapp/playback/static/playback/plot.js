// Paints the timeline. Frames are pooled by pixel column, so a long study costs little more.
import { clock } from "./numbers.js";
import { UNUSABLE } from "./track.js";

const ROUND_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200];
const SEGMENTS = { top: 3, height: 20 };
const CURVE_TOP = 28;
const LANE = 14;
const AXIS = 18;
const GAP = 3;

const roundStep = (atLeast) => ROUND_STEPS_S.find((step) => step >= atLeast) ?? atLeast;
export const averagedOver = (view) => roundStep(Math.max(view.span / 100, 2));

export class Plot {
  constructor(canvas, track, view, scoreChips) {
    Object.assign(this, { canvas, track, view, context: canvas.getContext("2d") });
    const colour = (element, name) => getComputedStyle(element).getPropertyValue(`--${name}`);
    for (const name of ["ink", "quiet", "line", "ground", "accent", "bad", "marked"]) this[name] = colour(canvas, name);
    this.bands = [...scoreChips].map((chip) => ({
      fill: colour(chip, "band"),
      text: colour(chip, "on-band"),
      tint: colour(chip, "band-tint"),
    }));
    this.hatch = this.#hatching();
    const { fontSize, fontFamily } = getComputedStyle(canvas);
    this.font = `${fontSize} ${fontFamily}`;
  }

  draw(findings, landmarks, marks, end) {
    const { canvas, context, view, track } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(width - view.width, 0);
    Object.assign(context, { font: this.font, textBaseline: "middle", lineJoin: "round" });
    const last = { top: height - AXIS - LANE, height: LANE };
    const bar = track.isCapsule ? { top: last.top - GAP - LANE, height: LANE } : last;
    this.curve = { top: CURVE_TOP, height: bar.top - GAP - CURVE_TOP - (track.isCapsule ? 8 : 0) };

    this.#labels(bar, last);
    context.rect(0, 0, view.width, height);
    context.clip();
    this.#frames(bar);
    this.#average();
    this.#segments(findings, landmarks, end);
    for (const { start_s, end_s, title } of marks) this.#marked(start_s, end_s, title);
    for (const { start_s } of findings.gaps ?? []) if (start_s !== null) this.#flag(start_s, "Gap", this.bad);
    if (end !== null) this.#flag(end, track.isCapsule ? "Excretion" : "End", this.ink);
    for (const { start_s, end_s } of findings.stuck ?? []) {
      this.#box(start_s, end_s, { top: bar.top - 8, height: 5 }, this.ink);
    }
    findings.clips?.forEach((score, n) => this.#scored(n * track.clipS, (n + 1) * track.clipS, last, score));
    for (const { rows, times } of track.recordings) {
      if (rows[0] && track.lanes.length === 1) this.#rule(times[0], this.quiet, [2, 3]);
    }
    landmarks.forEach((landmark, position) => this.#landmark(landmark, position));
    this.#axis(height - AXIS);
  }

  #y(value) {
    const { edges } = this.track;
    return this.curve.top + (this.curve.height * (edges[4] - value)) / (edges[4] - edges[0]);
  }

  #labels(bar, clips) {
    const { edges, isCapsule } = this.track;
    const beside = (text, y) => this.#text(text, -8, y, this.quiet, "right");
    beside("Segment", SEGMENTS.top + SEGMENTS.height / 2);
    beside("Frames", bar.top + LANE / 2);
    if (isCapsule) {
      beside("Clips", clips.top + LANE / 2);
      for (const edge of edges.slice(0, 4)) beside(`${Math.round(edge)}%`, this.#y(edge) - (edge ? 0 : 4));
    } else for (const score of [0, 1, 2, 3]) beside(`BBPS ${score}`, this.#y(score));
  }

  #frames(bar) {
    const { context, track, view, curve } = this;
    this.bands.forEach(({ tint }, score) => {
      const [top, bottom] = [this.#y(track.edges[score + 1]), this.#y(track.edges[score])];
      this.#box(0, track.duration, { top, height: bottom - top - 1 }, tint);
    });
    this.#box(0, track.duration, bar, this.hatch);
    const [unseen, spread, ...stack] = Array.from({ length: 6 }, () => new Path2D());
    this.isSeen = [];
    for (let x = 0; x < view.width; x++) {
      const [first, end] = track.during(view.timeAt(x), view.timeAt(x + 1));
      let [least, most, usable] = [Infinity, -Infinity, 0];
      for (let row = first; row < end; row++) {
        if (track.scores[row] === UNUSABLE) continue;
        least = Math.min(least, track.values[row]);
        most = Math.max(most, track.values[row]);
        usable++;
      }
      if (2 * usable <= end - first) unseen.rect(x, curve.top, 1, curve.height);
      if (!(this.isSeen[x] = usable > 0)) continue;
      spread.rect(x, this.#y(most) - 1, 1, this.#y(least) - this.#y(most) + 2);
      let bottom = bar.top + bar.height;
      track.scoreCounts(first, end).forEach((count, score) => {
        const height = (bar.height * count) / (end - first);
        if (count) stack[score].rect(x, (bottom -= height), 1, height);
      });
    }
    const fills = [this.hatch, `${this.ink}2e`, ...this.bands.map((band) => band.fill)];
    [unseen, spread, ...stack].forEach((path, n) => {
      context.fillStyle = fills[n];
      context.fill(path);
    });
  }

  #average() {
    const { context, view } = this;
    const reach = averagedOver(view) / 2;
    context.beginPath();
    this.isSeen.forEach((isSeen, x) => {
      if (!isSeen) return;
      const time = view.timeAt(x + 0.5);
      const y = this.#y(this.track.average(time - reach, time + reach));
      if (!this.isSeen[x - 1]) context.moveTo(x, y);
      context.lineTo(x + 1, y);
    });
    Object.assign(context, { strokeStyle: this.ink, lineWidth: 1.75 });
    context.stroke();
  }

  /** While a landmark moves its segments follow, ahead of their new scores. */
  #segments(findings, landmarks, givenEnd) {
    const { duration } = this.track;
    const parts = scoredParts(findings, landmarks);
    if (!parts.length) return this.#scored(0, duration, SEGMENTS, undefined, "Colon not located");
    const end = Math.max(findings.segments?.left.end_s ?? findings.colon?.end_s ?? givenEnd ?? duration, parts.at(-1).time);
    for (const [from, to] of [[0, parts[0].time], [end, duration]]) {
      this.#scored(from, to, SEGMENTS, undefined, "Not scored");
      this.#box(from, to, this.curve, "#ffffff8c");
    }
    parts.forEach(({ title, time, score }, n) => this.#scored(time, parts[n + 1]?.time ?? end, SEGMENTS, score, title));
  }

  #marked(from, to, title) {
    const lane = { top: this.curve.top, height: LANE };
    this.#box(from, to, this.curve, `${this.marked}38`);
    const [left, width] = this.#box(from, to, lane, this.marked);
    const label = [title, title[0]].find((each) => this.context.measureText(each).width < width - 2);
    this.#text(label ?? "", left + width / 2, lane.top + LANE / 2 + 0.5, "#fff", "center");
  }

  #flag(time, title, colour) {
    const x = this.view.x(time);
    const isLate = x > this.view.width / 2;
    this.#rule(time, colour, [5, 2]);
    this.#text(title, x + (isLate ? -4 : 4), this.curve.top + this.curve.height - 7, colour, isLate ? "right" : "left");
  }

  /** Each range has a height of its own, since they may overlap. */
  #landmark({ time, earliest, latest }, position) {
    if (latest > earliest) {
      const middle = this.curve.top + (this.curve.height * (position + 1)) / 4;
      this.#box(earliest, latest, { top: middle - 1, height: 2 }, this.accent);
      for (const end of [earliest, latest]) this.#box(end, end, { top: middle - 5, height: 10 }, this.accent);
    }
    this.#rule(time, this.ink, []);
  }

  #axis(top) {
    const { view } = this;
    const step = roundStep((view.span * 90) / view.width);
    for (let time = Math.ceil(view.start / step) * step; view.shows(time); time += step) {
      this.#box(time, time, { top, height: 4 }, this.quiet);
      const x = view.x(time);
      this.#text(clock(time), x, top + 12, this.quiet, x < 22 ? "left" : x > view.width - 22 ? "right" : "center");
    }
  }

  /** A score of null is a missing one; undefined means that none is due. */
  #scored(from, to, lane, score, title = "") {
    const { fill, text } = this.bands[score] ?? { fill: this.line, text: this.ink };
    const [left, width] = this.#box(from, to, lane, fill, 1);
    const mark = score === undefined ? "" : String(score ?? "–");
    const room = width - (lane === SEGMENTS ? 28 : 2);
    const label = [`${title} ${mark}`.trim(), mark].find((each) => this.context.measureText(each).width < room);
    this.#text(label ?? "", left + width / 2, lane.top + lane.height / 2 + 0.5, text, "center");
  }

  #box(from, to, { top, height }, fill, gap = 0) {
    const left = Math.max(this.view.x(from), -1);
    const width = Math.min(this.view.x(to), this.view.width) - left;
    this.context.fillStyle = fill;
    if (width >= 0) this.context.fillRect(left, top, Math.max(width - gap, 1), height);
    return [left, width];
  }

  #rule(time, colour, dashes) {
    const { context, curve } = this;
    Object.assign(context, { strokeStyle: colour, lineWidth: 1 });
    context.setLineDash(dashes);
    context.stroke(new Path2D(`M${Math.round(this.view.x(time)) + 0.5} ${curve.top - 4}v${curve.height + 4}`));
  }

  #text(text, x, y, fillStyle, textAlign) {
    Object.assign(this.context, { fillStyle, textAlign }).fillText(text, x, y);
  }

  #hatching() {
    const tile = new OffscreenCanvas(6, 6).getContext("2d");
    Object.assign(tile, { fillStyle: this.ground, strokeStyle: "#7f9099" }).fillRect(0, 0, 6, 6);
    tile.stroke(new Path2D("M-1 7 7 -1M-1 1 1 -1M5 7 7 5"));
    return this.context.createPattern(tile.canvas, "repeat");
  }
}

/** What has a score of its own, and where each starts. */
function scoredParts({ procedure, segments, sigmoidoscopy, colon, score }, landmarks) {
  if (sigmoidoscopy) return [{ title: "Left", time: segments.left.start_s ?? 0, score: segments.left.score }];
  if (segments && landmarks.length === Object.keys(segments).length) {
    return landmarks.map(({ name, time }) => ({ title: name[0].toUpperCase() + name.slice(1), time, score: segments[name].score }));
  }
  if (colon) return [{ title: "Colon", time: landmarks[0]?.time ?? colon.start_s, score }];
  return procedure === "capsule" ? [] : [{ title: "All that was seen:", time: 0, score }];
}
