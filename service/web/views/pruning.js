// Error against size, and a smaller version cut from this one.

import { ask, versionPath } from "../api.js";
import { chart, linear, logarithmic } from "../chart.js";
import { fill, h, svg } from "../dom.js";
import { count, number } from "../format.js";
import { address } from "../routes.js";
import { actionForm, card, curlBox, field, figure, outlet, table } from "../widgets.js";

const leaves = (amount) => count(amount, "leaf", "leaves");

/** A step's errors for each row, and for a number in its own unit rather than squared. */
function inUnits({ leaves: size, risk, cv_error: error, cv_se: noise }, { rows, task }) {
  const unit = (loss) => (task === "regression" ? Math.sqrt(Math.max(loss, 0)) : loss);
  const unseen = error != null && {
    unseen: unit(error),
    low: unit(error - noise),
    high: unit(error + noise),
  };
  return { leaves: size, training: unit(risk / rows), ...unseen };
}

export function pruningTab(summary) {
  const steps = summary.pruning.path
    .map((step) => inUnits(step, summary))
    .sort((a, b) => a.leaves - b.leaves);
  const smaller = steps.map((step) => step.leaves).filter((size) => size < summary.leaves);
  const sizes = steps.length
    ? smaller
    : Array.from({ length: summary.leaves - 1 }, (_, index) => index + 1);
  const stepAt = (size) => steps.find((step) => step.leaves === size);
  // The smallest tree whose error is within the noise of this one's.
  const asGood = steps.findIndex(({ unseen }) => unseen <= stepAt(summary.leaves)?.high);
  const suggested = asGood < 0 ? sizes.length - 1 : asGood;
  const slider = h("input", {
    type: "range",
    min: 0,
    max: sizes.length - 1,
    value: suggested,
    oninput: update,
  });
  const [button, effect, result, command] = [
    h("button.primary"),
    h("p.muted"),
    outlet(),
    curlBox(),
  ];
  const request = () => ({
    path: `${versionPath(summary)}/prune`,
    json: { max_leaves: sizes[slider.value] },
  });
  const plot = steps.length > 1 && curve(summary, steps, choose);

  function choose(size) {
    if (!sizes.includes(size)) return;
    slider.value = sizes.indexOf(size);
    update();
  }

  function update() {
    const size = sizes[slider.value];
    const [now, then] = [stepAt(summary.leaves)?.unseen, stepAt(size)?.unseen];
    slider.ariaValueText = leaves(size);
    fill(button, `Prune to ${leaves(size)}`);
    fill(
      effect,
      now != null &&
        then != null &&
        `The error on unseen rows goes from ${number(now)} to ${number(then)}.`,
    );
    if (plot) plot.mark(size);
    command.update(request());
  }

  async function prune() {
    location.hash = address(await ask(request()));
  }

  if (sizes.length) update();
  const controls = sizes.length
    ? [
        actionForm(result, prune, field("Leaves to keep", slider), effect, button),
        result.element,
        command.element,
      ]
    : h("p", "This tree is a single leaf already.");
  const hint = plot
    ? "A larger tree always fits its own rows better. On unseen rows the gain runs out."
    : "This way of training compares no sizes, so there is no curve.";
  return [
    h(
      "div.split",
      card("Pruning curve", hint, plot.parts),
      card("Prune further", "Makes a new version, and leaves this one as it is.", controls),
    ),
    summary.candidates.length && candidates(summary.candidates),
  ];
}

function curve(summary, steps, choose) {
  const validated = steps.filter((step) => step.unseen != null);
  const series = (key, of = validated) => of.map((step) => [step.leaves, step[key]]);
  // With row weights the summed risk is on another scale than the mean loss.
  const showsTraining = !validated.length || !summary.options.weight;
  const { element, x, y, top, bottom } = chart({
    label: "Error against the number of leaves",
    width: 760,
    height: 380,
    across: logarithmic(Math.max(steps.at(-1).leaves, summary.leaves)),
    up: linear([
      0,
      ...(showsTraining ? steps.map(({ training }) => training) : []),
      ...validated.map(({ high }) => high),
    ]),
    acrossTitle: "Leaves",
    upTitle: summary.task === "regression" ? "RMSE" : "Mean loss",
  });
  const points = (pairs) => ({
    points: pairs.map(([size, error]) => `${x(size)},${y(error)}`).join(" "),
  });
  const dot = (step) => {
    const error = step.unseen ?? step.training;
    const where = {
      cx: x(step.leaves),
      cy: y(error),
      r: steps.length > 30 ? 2.5 : 4,
      onclick: () => choose(step.leaves),
    };
    return svg("circle.step", where, svg("title", `${leaves(step.leaves)}: ${number(error)}`));
  };
  const here = x(summary.leaves);
  const isLeft = here < x(1) + 120;
  const marker = svg("line.marker", {
    y1: top + 24,
    y2: bottom,
    visibility: summary.leaves > 1 ? "visible" : "hidden",
  });
  fill(element, [
    [...element.children],
    svg("polygon.band", points([...series("high"), ...series("low").reverse()])),
    showsTraining && svg("polyline.training", points(series("training", steps))),
    svg("polyline.unseen", points(series("unseen"))),
    svg("line.here", { x1: here, x2: here, y1: top, y2: bottom }),
    svg(
      "text.title",
      { x: here + (isLeft ? 6 : -6), y: top + 14, "text-anchor": isLeft ? "start" : "end" },
      `This version: ${number(summary.leaves)}`,
    ),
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
  const rows = tried.map((one) => [
    one.distilled ? `${one.algorithm}, distilled` : one.algorithm,
    `${number(one.score)} ± ${number(one.score_se)}`,
    number(one.leaves),
  ]);
  return card(
    "Learners tried",
    "All on the same folds.",
    table(["Learner", figure(tried[0].metric === "rmse" ? "RMSE" : "Brier score"), figure("Leaves")], rows),
  );
}
