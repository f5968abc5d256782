// Axes and scales for the charts.

import { svg } from "./dom.js";
import { compact } from "./format.js";

const MARGIN = { left: 62, right: 18, top: 12, bottom: 46 };

/** Round ticks, and a range that reaches them. */
export function linear(values) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (high - low <= Math.abs(high) * 1e-12)
    [low, high] = [low - (Math.abs(low) || 1) / 2, high + (Math.abs(high) || 1) / 2];
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 6.001);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { ticks, share: (value) => (value - ticks[0]) / (ticks.at(-1) - ticks[0]) };
}

/** From 1 up. */
export function logarithmic(most) {
  const ticks = [];
  for (let power = 1; power <= most; power *= 10)
    for (const factor of most > 2000 ? [1] : [1, 2, 5]) ticks.push(power * factor);
  return {
    ticks: ticks.filter((tick) => tick <= most),
    share: (value) => Math.log(value) / Math.log(Math.max(most, 2)),
  };
}

/** An empty chart, and the functions that place values in it. */
export function chart({ label, width, height, across, up, acrossTitle, upTitle }) {
  width = Math.min(width, Math.max(innerWidth - 64, 300));
  const [left, right, top, bottom] = [
    MARGIN.left,
    width - MARGIN.right,
    MARGIN.top,
    height - MARGIN.bottom,
  ];
  const x = (value) => left + across.share(value) * (right - left);
  const y = (value) => bottom + up.share(value) * (top - bottom);
  const element = svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": label },
    up.ticks.map((tick) => [
      svg("line.grid", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, compact(tick)),
    ]),
    across.ticks.map((tick) =>
      svg("text", { x: x(tick), y: bottom + 18, "text-anchor": "middle" }, compact(tick)),
    ),
    svg(
      "text.title",
      { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" },
      acrossTitle,
    ),
    svg(
      "text.title",
      { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" },
      upTitle,
    ),
  );
  return { element, x, y, top, bottom };
}
