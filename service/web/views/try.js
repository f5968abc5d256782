// One row, its prediction and the reasons for it.

import { ask } from "../api.js";
import { h } from "../dom.js";
import { count, hasTimes, number, percent, precise, quantity, signed } from "../format.js";
import { actionForm, card, curlBox, field, outlet, select, warnings } from "../widgets.js";

const MOST_REASONS = 8;

function control(feature) {
  if (feature.type === "categorical") {
    const input = select(
      [["", "missing"], ...feature.categories.map((label, index) => [index, String(label)])],
      "",
    );
    return { input, read: () => feature.categories[input.value] };
  }
  const [low, high] = (feature.range ?? []).map((end) => quantity(feature, end));
  if (feature.type === "date") {
    const input = h("input", { type: hasTimes(feature) ? "datetime-local" : "date" });
    return { input, read: () => input.value };
  }
  const input = h("input", {
    type: "number",
    step: "any",
    placeholder: low && `${low} to ${high}`,
  });
  return { input, read: () => input.valueAsNumber };
}

export function tryRow({ model, version }, tree, light) {
  const controls = tree
    .usedFeatures()
    .map((feature) => ({ name: feature.name, ...control(feature) }));
  const [result, command] = [outlet(), curlBox()];

  async function predict() {
    const row = Object.fromEntries(
      controls.map(({ name, input, read }) => [name, input.value === "" ? null : read()]),
    );
    const request = { path: "predict", json: { model, version, row, explain: true } };
    command.update(request);
    const reply = await ask(request);
    const { leaf, blend } = reply.explanation;
    light(blend ? blend.largest.map((part) => part.leaf) : [leaf]);
    // A field left empty on purpose needs no warning.
    const doubts = reply.warnings.filter(({ code }) => code !== "unexpected_missing");
    return [reasons(tree, reply), warnings(doubts)];
  }

  const fields = h(
    "div.row-fields",
    controls.map(({ name, input }) => field(name, input)),
  );
  const hint = controls.length ? "Leave empty what you do not know." : "This tree reads no column.";
  const form = actionForm(result, predict, fields, h("button.primary", "Predict"));
  return h("div.try", card("Try a row", hint, form, result.element, command.element));
}

function reasons({ target, link }, { prediction, explanation }) {
  const { base, contributions, blend, leaf, rows, clipped } = explanation;
  const write = target.classes ? percent : number;
  const sum = (parts) => parts.reduce((total, { contribution }) => total + contribution, 0);
  const text = (value) => (typeof value === "number" ? precise(value) : (value ?? "missing"));
  const parts = contributions
    .slice(0, MOST_REASONS)
    .map(({ column, value, contribution }) => [
      [column, h("span.muted", ` ${text(value)}`)],
      contribution,
    ]);
  const rest = contributions.slice(MOST_REASONS);
  if (rest.length) parts.push([count(rest.length, "other column"), sum(rest)]);
  const line = (label, amount, kind = "") => h(`div${kind}`, h("dt", label), h("dd", amount));
  const origin = blend
    ? `A blend of ${count(blend.leaves, "leaf", "leaves")}, as a value is missing`
    : `Leaf ${leaf}, from ${count(rows, "training row")}`;
  return h(
    "div.verdict",
    h("small", `Predicted ${target.name}`),
    h("output", target.classes ? String(prediction) : number(prediction)),
    h("small", origin, clipped && "; held within the training range"),
    h(
      "dl.reasons",
      line(link ? "A typical row here" : "All rows", write(base)),
      parts.map(([label, amount]) =>
        line(label, signed(amount, write), amount < 0 ? ".down" : ".up"),
      ),
      line(
        target.classes ? `Chance of ${prediction}` : "Prediction",
        write(base + sum(contributions)),
        ".total",
      ),
    ),
  );
}
