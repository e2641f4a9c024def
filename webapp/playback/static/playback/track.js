// The analysed frames of a study, one row each, in the order of time.
import { countBelow, nearest, summed } from "./numbers.js";

export const UNUSABLE = -1;

export class Track {
  constructor(curve, findings) {
    this.isCapsule = findings.procedure === "capsule";
    this.times = summed(curve.timeStepsMs, 1000);
    this.length = this.times.length;
    this.duration = Math.max(findings.duration_s, 0.001);
    this.spansMs = curve.spansMs;
    this.scores = curve.scores;
    this.visiblePercent = curve.visiblePercent;
    this.clipS = curve.clipS;
    // What the curve plots, and where its four bands meet.
    this.values = this.isCapsule ? curve.visiblePercent : curve.scores;
    this.edges = this.isCapsule
      ? [0, ...curve.bandEdges, 1].map((share) => share * 100)
      : [-0.5, 0.5, 1.5, 2.5, 3.5];
    this.counts = [0, 1, 2, 3].map((score) => this.#totals((row) => this.scores[row] === score));
    this.usable = this.#totals((row) => this.scores[row] !== UNUSABLE);
    this.sums = this.#totals((row) => (this.scores[row] === UNUSABLE ? 0 : this.values[row]));

    this.recordingOfRow = curve.recordings;
    this.recordings = [];
    summed(curve.frameSteps).forEach((frame, row) => {
      const position = curve.recordings[row];
      (this.recordings[position] ??= new Recording(position)).add(row, frame, this.times[row]);
    });
    this.lanes = sideBySide(this.recordings);
  }

  /** Of the rows from `first` up to `end`, how many have each score. */
  scoreCounts(first, end) {
    return this.counts.map((totals) => totals[end] - totals[first]);
  }

  /** NaN where no frame is usable. */
  average(from, to) {
    const within = (totals) => this.#totalAt(totals, to) - this.#totalAt(totals, from);
    return within(this.sums) / within(this.usable);
  }

  /** The rows on show during that time, as first and end. */
  during(from, to) {
    const [first, end] = [countBelow(this.times, from), countBelow(this.times, to)];
    const lingers = first && this.times[first - 1] + (this.spansMs[first - 1] + 2) / 1000 > from;
    return [lingers && first === end ? first - 1 : first, end];
  }

  rowAt(time) {
    return this.#withOtherCameras(nearest(this.times, time));
  }

  stepped(row, steps) {
    if (steps > 0) return this.#withOtherCameras(Math.min(row + steps, this.length - 1));
    let earlier = Math.max(row + steps, 0);
    while (earlier && this.#withOtherCameras(earlier) >= row) earlier--;
    return this.#withOtherCameras(earlier);
  }

  /** The last of the frames that the cameras took at the same moment as this one. */
  #withOtherCameras(row) {
    const cameras = new Set([this.recordingOfRow[row]]);
    while (this.times[row + 1] === this.times[row] && !cameras.has(this.recordingOfRow[row + 1])) {
      cameras.add(this.recordingOfRow[++row]);
    }
    return row;
  }

  /** The frame on show at that time counts in part, so that an average moves without steps. */
  #totalAt(totals, time) {
    const row = countBelow(this.times, time) - 1;
    if (row < 0) return 0;
    const share = Math.min(((time - this.times[row]) * 1000) / this.spansMs[row], 1);
    return totals[row] + share * (totals[row + 1] - totals[row]);
  }

  #totals(valueOf) {
    const totals = new Int32Array(this.length + 1);
    for (let row = 0; row < this.length; row++) totals[row + 1] = totals[row] + valueOf(row);
    return totals;
  }
}

/** The rows of one recording. An `index` counts them from 0, and a `frame` is a frame number. */
class Recording {
  rows = [];
  frames = [];
  times = [];

  constructor(position) {
    this.position = position;
  }

  add(row, frame, time) {
    this.rows.push(row);
    this.frames.push(frame);
    this.times.push(time);
  }

  indexAtRow(row) {
    return Math.max(countBelow(this.rows, row + 1) - 1, 0);
  }

  /** Frames between two analysed ones are taken to be evenly timed. */
  timeOf(frame) {
    const after = Math.min(countBelow(this.frames, frame), this.frames.length - 1);
    if (!after) return this.times[0];
    const share = (frame - this.frames[after]) / (this.frames[after] - this.frames[after - 1]);
    return this.times[after] + share * (this.times[after] - this.times[after - 1]);
  }
}

/** Recordings that follow one another share a lane. Those that overlap get one each. */
function sideBySide(recordings) {
  const lanes = [];
  for (const recording of [...recordings].sort((a, b) => a.rows[0] - b.rows[0])) {
    const free = lanes.find((lane) => lane.at(-1).rows.at(-1) < recording.rows[0]);
    if (free) free.push(recording);
    else lanes.push([recording]);
  }
  return lanes;
}
