// One recording's content masks, fetched a chunk at a time. ml/pipeline/masks.py describes the bits.
import { fetchOk } from "./fetching.js";

const MOST_CHUNKS = 24;
// Marching squares: for each pattern of four corners, the pairs of sides that the outline joins.
const SIDES = [[0.5, 0], [1, 0.5], [0.5, 1], [0, 0.5]];
const JOINS = [
  [], [3, 0], [0, 1], [3, 1], [1, 2], [3, 0, 1, 2], [0, 2], [3, 2],
  [2, 3], [2, 0], [0, 1, 2, 3], [2, 1], [1, 3], [1, 0], [0, 3], [],
];

export class Masks {
  #loads = new Map();
  #chunks = new Map();

  constructor(address, layout, recording) {
    Object.assign(this, { address, layout, count: recording.rows.length });
    this.box = layout.boxes[recording.position];
    this.fill = new OffscreenCanvas(layout.side, layout.side).getContext("2d");
  }

  /** It never rejects: a mask that cannot be had is not drawn, and is asked for again. */
  load(index) {
    const number = Math.floor(Math.min(index, this.count - 1) / this.layout.chunk);
    if (!this.#loads.has(number)) this.#loads.set(number, this.#fetch(number));
    return this.#loads.get(number);
  }

  /** Over a whole frame that fills the canvas. False if the mask is not at hand. */
  draw(context, index) {
    const { side, chunk, fill, outline } = this.layout;
    const bits = this.#chunks.get(Math.floor(index / chunk));
    if (!bits) return false;
    const start = (index % chunk) * side * side;
    const isSet = (x, y) => {
      const at = start + y * side + x;
      return x >= 0 && y >= 0 && x < side && y < side ? (bits[at >> 3] >> (7 - (at & 7))) & 1 : 0;
    };
    const [left, top, right, bottom] = this.box;
    const { width, height } = context.canvas;
    const [across, down] = [((right - left) * width) / side, ((bottom - top) * height) / side];
    const point = (x, y, [dx, dy]) => [
      left * width + (x + 0.5 + dx) * across,
      top * height + (y + 0.5 + dy) * down,
    ];
    const pixels = new ImageData(side, side);
    context.beginPath();
    for (let y = -1; y < side; y++) {
      for (let x = -1; x < side; x++) {
        if (isSet(x, y)) pixels.data.set(fill, 4 * (y * side + x));
        const corners = isSet(x, y) + 2 * isSet(x + 1, y) + 4 * isSet(x + 1, y + 1) + 8 * isSet(x, y + 1);
        JOINS[corners].forEach((n, end) => context[end % 2 ? "lineTo" : "moveTo"](...point(x, y, SIDES[n])));
      }
    }
    this.fill.putImageData(pixels, 0, 0);
    context.drawImage(this.fill.canvas, left * width, top * height, across * side, down * side);
    context.strokeStyle = `rgb(${outline.slice(0, 3)})`;
    context.lineWidth = 1.5 * devicePixelRatio;
    context.stroke();
    return true;
  }

  async #fetch(number) {
    try {
      const response = await fetchOk(`${this.address}masks/${number}`);
      this.#chunks.set(number, new Uint8Array(await response.arrayBuffer()));
    } catch {
      setTimeout(() => this.#loads.delete(number), 2000);
    }
    if (this.#chunks.size > MOST_CHUNKS) {
      const [oldest] = this.#chunks.keys();
      this.#chunks.delete(oldest);
      this.#loads.delete(oldest);
    }
  }
}
