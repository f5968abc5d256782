// How each column was read, and what the user wants done with it.

import { h } from "../dom.js";
import { number } from "../format.js";
import { figure, prose, select, table } from "../widgets.js";

const USES = [
  ["feature", "Learn from it"],
  ["categorical", "Learn, as categories"],
  ["ignore", "Leave out"],
  ["weight", "Row weight"],
  ["group", "Group of rows"],
  ["time", "Time order"],
];

export function columnChooser({ columns, warnings }) {
  const unclear = new Set(
    warnings.filter(({ code }) => code === "unreadable_column").map(({ column }) => column),
  );
  const rows = columns.map((column) => {
    const leftOut = column.role === "left_out" || !column.type;
    const use = select(USES, leftOut ? "ignore" : "feature", {
      "aria-label": `Use of ${column.name}`,
    });
    return {
      ...column,
      leftOut,
      use,
      badge: h("span.chip.accent", { hidden: true }, "To predict"),
    };
  });
  const cells = ({ name, type, read_as: how, reason, missing, examples, use, badge }) => [
    h("strong", name),
    [
      type
        ? h("span.chip", how)
        : h(
            unclear.has(name) ? "span.chip.alert" : "span.chip",
            unclear.has(name) ? "unclear" : "left out",
          ),
      reason && h("small", prose(reason)),
    ],
    h("span.examples", (examples ?? []).map(String).join(" · ")),
    missing ? number(missing) : h("span.muted", "0"),
    [use, badge],
  ];

  function markTarget(target) {
    for (const { name, use, badge } of rows) badge.hidden = !(use.hidden = name === target);
  }

  /** The options of /train that say the same. */
  function roles() {
    const others = rows.filter(({ use }) => !use.hidden);
    const used = (...uses) => others.filter(({ use }) => uses.includes(use.value));
    const names = (chosen) => chosen.map(({ name }) => name);
    const features = used("feature", "categorical");
    // A column that the server would leave out comes in only by being named.
    const chosen = features.some(({ leftOut }) => leftOut)
      ? { features: names(features) }
      : {
          ignore: names(
            used("ignore").filter(({ leftOut, name }) => !leftOut || unclear.has(name)),
          ),
        };
    for (const role of ["categorical", "weight", "group", "time"]) chosen[role] = names(used(role));
    return chosen;
  }

  const element = table(
    ["Column", "Read as", "Examples", figure("Missing"), "Use"],
    rows.map(cells),
  );
  element.classList.add("columns");
  return { element, markTarget, roles };
}
