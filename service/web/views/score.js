// A prediction for every row of a file.

import { ask, send } from "../api.js";
import { h } from "../dom.js";
import { count, humanised, number, percent } from "../format.js";
import { card, curlBox, downloadButton, fileDrop, outlet, table, warnings } from "../widgets.js";

const REPLY_COLUMN = /^(prediction|leaf|probability_.*)$/;
const CSV_CELL = /(?:"((?:[^"]|"")*)"|([^",\n]*))(,|\n)/gy;
const ROWS_SHOWN = 8;
const DOUBTS = {
  unseen_category: "Some rows have a category that training never saw. It counts as missing.",
  unexpected_missing: "Some rows lack a value in a column that had no gaps in training.",
  outside_range: "Some rows have a number outside the range seen in training.",
};

export function scoreTab(summary) {
  const step = outlet();
  const drop = fileDrop("Drop a file to score, or choose one", (data) =>
    step.show(async () => scoring(summary, data, await ask({ path: "inspect", form: { data } }))),
  );
  return [drop, step.element];
}

function scoring({ model, version, task }, data, { columns, rows }) {
  const boxes = columns.map(({ name }) =>
    h("input", { type: "checkbox", value: name, checked: !REPLY_COLUMN.test(name) }),
  );
  const [result, command] = [outlet(), curlBox()];

  async function score() {
    const keep = boxes.filter(({ checked }) => checked).map(({ value }) => value);
    const request = {
      path: "predict",
      headers: { Accept: "text/csv" },
      form: { data, model, version, keep, probabilities: task === "classification" || null },
      saveAs: `${data.name.split(".")[0]}-scored.csv`,
    };
    command.update(request);
    const response = await send(request);
    const codes = new Set(response.headers.get("Treeserve-Warnings")?.match(/\w+/g));
    const blob = await response.blob();
    return [
      warnings([...codes].map((code) => ({ message: DOUBTS[code] ?? `${humanised(code)}.` }))),
      await firstRows(blob, task),
      h("div.row", downloadButton(blob, request.saveAs)),
    ];
  }

  const choices = h(
    "fieldset.row",
    h("legend", "Columns to keep beside the prediction"),
    boxes.map((box) => h("label.check", box, box.value)),
  );
  choices.addEventListener("change", () => result.show(score));
  result.show(score);
  return card(
    "Predictions",
    `${count(rows, "row")}, by version ${version}.`,
    choices,
    result.element,
    command.element,
  );
}

async function firstRows(blob, task) {
  const lines = [[]];
  for (const [, enclosed, bare, end] of (await blob.slice(0, 200_000).text()).matchAll(CSV_CELL)) {
    lines.at(-1).push(bare ?? enclosed.replaceAll('""', '"'));
    if (end === "\n" && lines.push([]) > ROWS_SHOWN + 1) break;
  }
  const [names, ...rows] = lines.slice(0, -1);
  if (!names) return null;
  const first = names.lastIndexOf("prediction");
  function show(cell, column) {
    if (column === first) return h("strong", task === "regression" ? number(Number(cell)) : cell);
    return column > first + 1 ? percent(Number(cell)) : cell;
  }
  return table(
    names,
    rows.map((row) => row.map(show)),
  );
}
