// A model's versions: which is better, and which one answers.

import { ask, modelPath } from "../api.js";
import { h } from "../dom.js";
import { METRICS, count, moment, number, signed } from "../format.js";
import { address, refresh } from "../routes.js";
import {
  actionForm,
  card,
  curlBox,
  field,
  figure,
  fileDrop,
  outlet,
  select,
  table,
  warnings,
} from "../widgets.js";

const COMPARED_AT_FIRST = 5;

export const aliasChips = (aliases, version) =>
  Object.keys(aliases)
    .filter((alias) => aliases[alias] === version)
    .map((alias) => h("span.chip.accent", alias));

export function versionsTab(summary, { versions, aliases }) {
  const newestFirst = versions.toSorted((a, b) => b.version - a.version);
  const rivals = newestFirst
    .filter(({ target }) => target === summary.target)
    .slice(0, COMPARED_AT_FIRST);
  const boxes = newestFirst.map((one) =>
    h("input", {
      type: "checkbox",
      value: `${summary.model}@${one.version}`,
      checked: rivals.includes(one),
      "aria-label": `Compare version ${one.version}`,
    }),
  );
  const rows = newestFirst.map(
    ({ version, algorithm, target, leaves, rows: size, created_at: created }, index) => [
      boxes[index],
      h(
        "div.row",
        h("a", { href: address({ ...summary, version }) }, `Version ${version}`),
        aliasChips(aliases, version),
      ),
      algorithm,
      target,
      number(leaves),
      number(size),
      moment(created),
    ],
  );
  const live = aliases.production
    ? `version ${aliases.production}, the alias production`
    : "the latest, until you set the alias production";
  const headings = [
    "Compare",
    "Version",
    "Learner",
    "Predicts",
    figure("Leaves"),
    figure("Rows"),
    "Made",
  ];
  const list = card(
    "Versions",
    `A request that names no version gets ${live}.`,
    table(headings, rows),
  );
  return h(
    "div.split",
    h("div.stack", list, comparison(summary, boxes)),
    aliasForm(summary, newestFirst, aliases),
  );
}

function comparison({ target, task }, boxes) {
  const [result, command] = [outlet(), curlBox()];
  let data;

  async function compare() {
    const models = boxes.filter(({ checked }) => checked).map(({ value }) => value);
    if (!models.length) return h("p.notice", "Tick the versions to compare.");
    const request = { path: "compare", form: { data, models } };
    command.update(request);
    const reply = await ask(request);
    const shown = METRICS[task].slice(0, 3);
    const ranking = METRICS[task].find(([name]) => name === reply.metric)?.[1] ?? reply.metric;
    const verdict = ({ difference, interval, significant }) => [
      h(significant ? "span.chip.alert" : "span.chip", significant ? "Worse" : "Within noise"),
      interval &&
        h(
          "small",
          `${signed(difference)} (95%: ${interval.map((end) => signed(end)).join(" to ")})`,
        ),
    ];
    const rows = reply.results.map((one, place) => [
      `Version ${one.version}`,
      ...shown.map(([name, , write]) => write(one.metrics[name])),
      place ? verdict(one) : h("span.chip.accent", "Best"),
    ]);
    const headings = [
      "Version",
      ...shown.map(([, title]) => figure(title)),
      `Verdict by ${ranking}`,
    ];
    return [
      warnings(reply.warnings),
      table(headings, rows),
      h("p.muted", `On ${count(reply.rows, "row")}.`),
    ];
  }

  for (const box of boxes) box.addEventListener("change", () => data && result.show(compare));
  const drop = fileDrop(`Compare on a file that has the column ${target}`, (file) => {
    data = file;
    result.show(compare);
  });
  return card(
    "Compare",
    "Use rows that none of the versions was trained on.",
    drop,
    result.element,
    command.element,
  );
}

function aliasForm({ model, version }, versions, aliases) {
  const alias = h("input", {
    value: "production",
    required: true,
    list: "aliases",
    autocomplete: "off",
  });
  const to = select(
    versions.map((one) => [one.version, `Version ${one.version}`]),
    version,
  );
  const request = () => ({
    method: "PUT",
    path: `${modelPath(model)}/aliases/${encodeURIComponent(alias.value)}`,
    // If someone else has moved it since this list was loaded, the server refuses.
    json: {
      version: Number(to.value),
      expected_version: Object.hasOwn(aliases, alias.value) ? aliases[alias.value] : undefined,
    },
  });
  const [result, command] = [outlet(), curlBox(request())];

  async function move() {
    await ask(request());
    refresh();
  }

  const known = h(
    "datalist",
    { id: "aliases" },
    Object.keys(aliases).map((value) => h("option", { value })),
  );
  const form = actionForm(
    result,
    move,
    field("Alias", alias),
    known,
    field("Points to", to),
    h("button.primary", "Move alias"),
  );
  form.addEventListener("input", () => command.update(request()));
  return card(
    "Move an alias",
    "Callers that use it get the new version at once.",
    form,
    result.element,
    command.element,
  );
}
