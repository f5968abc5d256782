// The branches, on a canvas; and from afar, a mark for each node in place of its card.

import { CARD, PITCH, isOpen } from "./layout.js";

export function paint(canvas, camera, tree, shown, lit) {
  const { frame, scale, isReadable } = camera;
  canvas.width = frame.width * devicePixelRatio;
  canvas.height = frame.height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const theme = getComputedStyle(canvas);
  const [plain, accent] = ["--branch", "--accent"].map((name) => theme.getPropertyValue(name));
  const cardWidth = isReadable ? CARD.width * scale.x : 0;
  const isInFrame = (a, b) =>
    Math.max(a.y, b.y) > -CARD.height &&
    Math.min(a.y, b.y) < frame.height + CARD.height &&
    b.x > -PITCH.x &&
    a.x < frame.width;

  function branch(node, colour, thinnest) {
    const [from, to] = [camera.place(node.parent, scale), camera.place(node, scale)];
    if (!isInFrame(from, to)) return;
    const middle = (from.x + cardWidth + to.x) / 2;
    pen.strokeStyle = colour;
    pen.lineWidth =
      thinnest + (isReadable ? 14 * scale.y : 7) * (node.weight / tree.nodes[0].weight);
    pen.beginPath();
    pen.moveTo(from.x + cardWidth, from.y);
    pen.bezierCurveTo(middle, from.y, middle, to.y, to.x, to.y);
    pen.stroke();
  }

  for (const node of shown)
    if (node.parent && !lit.has(node)) branch(node, plain, isReadable ? 1.25 : 0.6);
  for (const node of shown) if (node.parent && lit.has(node)) branch(node, accent, 2.25);
  if (isReadable) return;
  const [width, height] = [
    Math.min(0.7 * PITCH.x * scale.x, 48),
    Math.max(Math.min(0.7 * PITCH.y * scale.y, 18), 1.5),
  ];
  for (const node of shown) {
    const at = camera.place(node, scale);
    if (isOpen(node) || !isInFrame(at, at)) continue;
    pen.fillStyle = node.colour ??= tree.colour(node);
    pen.fillRect(at.x, at.y - height / 2, width, height);
  }
}
