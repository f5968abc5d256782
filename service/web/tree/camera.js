// Which part of the drawing is in the frame.

import { CARD, PITCH } from "./layout.js";

const MARGIN = 20;
const [READABLE, FOLLOWING, CLOSEST] = [0.5, 0.7, 1.6];
export const COMFORTABLE = 0.85;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Camera {
  x = 0;
  y = 0;
  zoom = 1;
  frame = { width: 1, height: 1 };
  drawing = { width: 1, height: 1 };

  get isReadable() {
    return this.zoom >= READABLE;
  }

  /** A large tree is far taller than wide, so from afar it shrinks only as much as each side needs. */
  get scale() {
    if (this.isReadable) return { x: this.zoom, y: this.zoom };
    return {
      x: Math.max(this.zoom, this.#toFit("width")),
      y: Math.max(this.zoom, this.#toFit("height")),
    };
  }

  get #farthest() {
    return Math.min(this.#toFit("width"), this.#toFit("height"), 1);
  }

  #toFit(side) {
    return Math.max(this.frame[side] - 2 * MARGIN, 1) / this.drawing[side];
  }

  /** The middle of the node's left edge, in the frame. */
  place(node, scale = this.scale) {
    return { x: this.x + node.x * scale.x, y: this.y + node.y * scale.y };
  }

  fit() {
    this.zoom = this.#farthest;
    this.x =
      (this.frame.width - this.drawing.width * this.scale.x) / 2 +
      (this.isReadable ? MARGIN / 2 : 0);
    this.y = (this.frame.height - this.drawing.height * this.scale.y) / 2;
  }

  /** Some of the drawing always stays in the frame. */
  move(right, down) {
    const { frame, drawing, scale } = this;
    this.x = clamp(
      this.x + right,
      frame.width / 3 - drawing.width * scale.x,
      (frame.width * 2) / 3,
    );
    this.y = clamp(
      this.y + down,
      frame.height / 3 - drawing.height * scale.y,
      (frame.height * 2) / 3,
    );
  }

  zoomTo(zoom, about = { x: this.frame.width / 2, y: this.frame.height / 2 }) {
    const before = this.scale;
    this.zoom = clamp(zoom, Math.min(this.#farthest, this.zoom), CLOSEST);
    this.x = about.x - ((about.x - this.x) * this.scale.x) / before.x;
    this.y = about.y - ((about.y - this.y) * this.scale.y) / before.y;
  }

  /** Shows the whole drawing if it can be read so, and otherwise as much of a path as can. */
  follow(path) {
    this.fit();
    if (this.zoom >= FOLLOWING) return;
    this.zoom = FOLLOWING;
    const levels = Math.max(Math.floor(this.frame.width / (PITCH.x * this.zoom)), 1);
    const end = path.slice(-levels);
    const heights = end.map(({ y }) => y);
    this.x = MARGIN - end[0].x * this.zoom;
    this.y = (this.frame.height - (Math.min(...heights) + Math.max(...heights)) * this.zoom) / 2;
  }

  /** Brings a node into the frame, near enough to read. */
  reveal(node) {
    if (!this.isReadable) {
      this.zoom = COMFORTABLE;
      this.x = this.frame.width * 0.6 - node.x * this.zoom;
      this.y = this.frame.height / 2 - node.y * this.zoom;
    }
    const { x, y } = this.place(node);
    const [width, half] = [
      CARD.width * this.zoom + MARGIN,
      (CARD.height * this.zoom) / 2 + MARGIN / 2,
    ];
    this.x += clamp(x, MARGIN, this.frame.width - MARGIN - width) - x;
    this.y += clamp(y, half, this.frame.height - half) - y;
  }
}
