// How good the predictions are: as training measured it, or on a file of the user's.

import { ask } from "../api.js";
import { chart, linear } from "../chart.js";
import { h, svg } from "../dom.js";
import { METRICS, count, number, percent } from "../format.js";
import { card, curlBox, figure, fileDrop, outlet, table, warnings } from "../widgets.js";
import { trainedOn } from "./train.js";

/** The figures that training keeps, the most trustworthy first. */
export const ASSESSMENTS = [
  ["cross_validation", "Cross-validated"],
  ["validation", "Held-out rows"],
  ["training", "Training rows"],
];
const MOST_CLASSES = 30;

export function accuracyTab(summary) {
  const { model, version, task } = summary;
  const stored = ASSESSMENTS.filter(([name]) => summary.metrics[name]).map(([name, title]) => [
    title,
    summary.metrics[name],
  ]);
  const [result, command] = [outlet(), curlBox()];

  async function evaluate(source, caution) {
    const request = { path: "evaluate", form: { ...source, model, version } };
    command.update(request);
    const reply = await ask({
      ...request,
      form: { ...request.form, points: task === "regression" || null },
    });
    const hint = `On ${count(reply.rows, "row")} of ${source.data.name}${caution ?? ""}.`;
    const picture = reply.points
      ? scatter(reply, summary.target, hint)
      : confusion(reply.metrics, hint);
    const own =
      caution && stored.some(([title]) => title === "Training rows")
        ? []
        : [["This file", reply.metrics]];
    return [
      warnings(reply.warnings),
      h("div.pair", picture, figures(task, [...own, ...stored, ["Baseline", reply.baseline]])),
    ];
  }

  const source = trainedOn.get(summary.data_digest);
  if (task === "regression" && source) {
    result.show(() => evaluate(source, ", which the tree has seen, so it looks better than it is"));
  } else if (stored.length) {
    const [[title, metrics]] = stored;
    result.show(() =>
      h("div.pair", metrics.confusion && confusion(metrics, `${title}.`), figures(task, stored)),
    );
  }
  const drop = fileDrop(`Test on a file that has the column ${summary.target}`, (data) =>
    result.show(() => evaluate({ data })),
  );
  return [drop, result.element, command.element];
}

function figures(task, columns) {
  const rows = METRICS[task].map(([name, title, write]) => [
    title,
    ...columns.map(([, metrics]) => write(metrics[name], metrics)),
  ]);
  const always = task === "regression" ? "mean" : "commonest class";
  const hint = columns.at(-1)[0] === "Baseline" && `The baseline always predicts the ${always}.`;
  return card("Figures", hint, table(["Figure", ...columns.map(([title]) => figure(title))], rows));
}

function scatter({ points: { actual, predicted }, metrics, rows }, target, hint) {
  const scale = linear([...actual, ...predicted]);
  const titles = { acrossTitle: `Actual ${target}`, upTitle: "Predicted" };
  const { element, x, y } = chart({
    label: "Predicted against actual",
    width: 520,
    height: 400,
    across: scale,
    up: scale,
    ...titles,
  });
  const [low, high] = [scale.ticks[0], scale.ticks.at(-1)];
  element.append(
    svg("line.here", { x1: x(low), y1: y(low), x2: x(high), y2: y(high) }),
    svg(
      "g.points",
      actual.map((value, row) => svg("circle", { cx: x(value), cy: y(predicted[row]), r: 2.75 })),
    ),
  );
  const interval = metrics.correlation_interval?.map((end) => end.toFixed(3)).join(" to ");
  const r = metrics.correlation != null && [
    h("strong", `r = ${metrics.correlation.toFixed(3)}`),
    interval && h("span.muted", ` (95%: ${interval})`),
  ];
  const sample =
    actual.length < rows && h("span.muted", ` · ${number(actual.length)} of the rows are drawn`);
  return card("Predicted against actual", hint, h("p", r, sample), element);
}

function confusion({ confusion: { classes, counts }, per_class: perClass }, hint) {
  if (classes.length > MOST_CLASSES) {
    const rows = perClass.map((one) => [
      String(one.class),
      number(one.rows),
      percent(one.recall),
      percent(one.precision),
    ]);
    return card(
      "Each class",
      hint,
      table(["Class", figure("Rows"), figure("Recall"), figure("Precision")], rows),
    );
  }
  const line = (cells, actual) => {
    const total = cells.reduce((sum, cell) => sum + cell, 0) || 1;
    const cell = (amount, predicted) =>
      h(
        predicted === actual ? "td.right" : "td.wrong",
        { style: { "--share": amount / total } },
        number(amount),
      );
    return h(
      "tr",
      h("th", { scope: "row" }, String(classes[actual])),
      cells.map(cell),
      h("td.muted", percent(perClass[actual].recall)),
    );
  };
  const matrix = h(
    "table.confusion",
    h("tr", h("td"), h("th", { colspan: classes.length }, "Predicted"), h("td")),
    h(
      "tr",
      h("th", "Actual"),
      classes.map((label) => h("th", { scope: "col" }, String(label))),
      h("th", "Found"),
    ),
    counts.map(line),
  );
  return card("Confusion matrix", hint, h("div.scroll", { tabindex: 0 }, matrix));
}
