// Error against size, and a smaller version cut from this one.

import { ask, versionPath } from "../api.js";
import { chart, linear, logarithmic } from "../chart.js";
import { fill, h, svg } from "../dom.js";
import { count, number } from "../format.js";
import { address } from "../routes.js";
import { actionForm, card, curlBox, field, outlet, table } from "../widgets.js";

const leaves = (amount) => count(amount, "leaf", "leaves");

export function pruningTab(summary) {
  const steps = summary.pruning.path.toSorted((a, b) => a.leaves - b.leaves);
  const smaller = steps.map((step) => step.leaves).filter((size) => size < summary.leaves);
  const sizes = steps.length ? smaller : Array.from({ length: summary.leaves - 1 }, (_, index) => index + 1);
  const slider = h("input", { type: "range", min: 0, max: sizes.length - 1, value: sizes.length - 1, oninput: update });
  const [button, effect, result, command] = [h("button.primary"), h("p.muted"), outlet(), curlBox()];
  const request = () => ({ path: `${versionPath(summary)}/prune`, json: { max_leaves: sizes[slider.value] } });
  const plot = steps.length > 1 && curve(summary, steps, choose);
  const errorAt = (size) => steps.find((step) => step.leaves === size)?.cv_error;

  function choose(size) {
    if (!sizes.includes(size)) return;
    slider.value = sizes.indexOf(size);
    update();
  }

  function update() {
    const size = sizes[slider.value];
    const [now, then] = [errorAt(summary.leaves), errorAt(size)];
    slider.ariaValueText = leaves(size);
    fill(button, `Prune to ${leaves(size)}`);
    fill(effect, now != null && then != null && `The error on unseen rows goes from ${number(now)} to ${number(then)}.`);
    if (plot) plot.mark(size);
    command.update(request());
  }

  async function prune() {
    location.hash = address(await ask(request()));
  }

  if (sizes.length) update();
  const controls = sizes.length
    ? [actionForm(result, prune, field("Leaves to keep", slider), effect, button), result.element, command.element]
    : h("p", "This tree is a single leaf already.");
  const hint = plot ? "A larger tree always fits its own rows better. On unseen rows the gain runs out." : "This way of training compares no sizes, so there is no curve.";
  return [
    h("div.split", card("Pruning curve", hint, plot.parts), card("Prune further", "Makes a new version, and leaves this one as it is.", controls)),
    summary.candidates.length && candidates(summary.candidates),
  ];
}

function curve(summary, steps, choose) {
  const training = (step) => step.risk / summary.rows;
  const validated = steps.filter((step) => step.cv_error != null);
  const band = (sign) => validated.map((step) => [step.leaves, step.cv_error + sign * (step.cv_se ?? 0)]);
  // With row weights the summed risk is on another scale than the mean loss.
  const showsTraining = !validated.length || !summary.options.weight;
  const { element, x, y, top, bottom } = chart({
    label: "Error against the number of leaves",
    width: 760,
    height: 380,
    across: logarithmic(Math.max(steps.at(-1).leaves, summary.leaves)),
    up: linear([0, ...(showsTraining ? steps.map(training) : []), ...band(1).map(([, error]) => error)]),
    acrossTitle: "Leaves",
    upTitle: summary.task === "regression" ? "Mean squared error" : "Mean loss",
  });
  const points = (pairs) => ({ points: pairs.map(([size, error]) => `${x(size)},${y(error)}`).join(" ") });
  const dot = (step) => {
    const error = step.cv_error ?? training(step);
    const where = { cx: x(step.leaves), cy: y(error), r: 4, onclick: () => choose(step.leaves) };
    return svg("circle.step", where, svg("title", `${leaves(step.leaves)}: ${number(error)}`));
  };
  const here = x(summary.leaves);
  const isLeft = here < x(1) + 120;
  const marker = svg("line.marker", { y1: top, y2: bottom, visibility: summary.leaves > 1 ? "visible" : "hidden" });
  fill(element, [
    [...element.children],
    svg("polygon.band", points([...band(1), ...band(-1).reverse()])),
    showsTraining && svg("polyline.training", points(steps.map((step) => [step.leaves, training(step)]))),
    svg("polyline.unseen", points(band(0))),
    svg("line.here", { x1: here, x2: here, y1: top, y2: bottom }),
    svg("text.title", { x: here + (isLeft ? 6 : -6), y: top + 14, "text-anchor": isLeft ? "start" : "end" }, `This version: ${number(summary.leaves)}`),
    marker,
    steps.filter((step) => step.leaves <= summary.leaves).map(dot),
  ]);
  const legend = h(
    "div.row.legend",
    validated.length && h("span.unseen", "Unseen rows, ± one standard error"),
    showsTraining && h("span.training", "Training rows"),
    summary.leaves > 1 && h("span.marker", "Your choice"),
  );
  const mark = (size) => ["x1", "x2"].forEach((end) => marker.setAttribute(end, x(size)));
  return { parts: [element, legend], mark };
}

function candidates(tried) {
  const rows = tried.map((one) => [one.algorithm, `${number(one.score)} ± ${number(one.score_se)}`, number(one.leaves)]);
  return card("Learners tried", "All on the same folds.", table(["Learner", `>${tried[0].metric}`, ">Leaves"], rows));
}
