// The tree, beside a row to try; below it, the node selected and the columns that matter.

import { ask, versionPath } from "../api.js";
import { fill, h } from "../dom.js";
import { count, number, percent, signed } from "../format.js";
import { TreeModel } from "../tree/model.js";
import { TreeView } from "../tree/view.js";
import { bars, card } from "../widgets.js";
import { tryRow } from "./try.js";

const MOST_LISTED = 15;

export async function exploreTab(summary) {
  const tree = new TreeModel(await ask({ path: `${versionPath(summary)}/document` }));
  const details = h("div.node-details");
  const view = new TreeView(tree, (node) => fill(details, describe(tree, node)));
  const below = h("div.pair", details, importances(summary.features));
  return h(
    "div.explore",
    view.element,
    tryRow(summary, tree, (ids) => view.light(ids)),
    below,
  );
}

function importances(features) {
  const ranked = features
    .filter(({ importance }) => importance > 0)
    .sort((a, b) => b.importance - a.importance);
  const rows = ranked.slice(0, MOST_LISTED).map(({ name, importance }) => ({
    label: name,
    share: importance / ranked[0].importance,
    text: percent(importance),
  }));
  const rest = features.length - rows.length;
  const note =
    rest > 0 &&
    h(
      "p.muted",
      `${count(rest, "other column")} ${ranked.length > rows.length ? "added less" : "added nothing"}.`,
    );
  return card("Importance", "Each column's share of what the tree has learned.", bars(rows), note);
}

function describe(tree, node) {
  const { classes, name } = tree.target;
  const title = !node.parent
    ? "The whole table"
    : `${node.branches.length ? "Node" : "Leaf"} ${node.id}`;
  const support = `${tree.support(node)}, ${percent(node.weight / tree.nodes[0].weight)} of the training data.`;
  const answer = classes
    ? classBars(tree, node.value)
    : h(
        "p",
        `Mean ${name} `,
        h("strong", number(node.value)),
        `, with a typical error of ${number(Math.sqrt(node.error / node.weight))}.`,
      );
  const formulas =
    !node.branches.length &&
    node.formulas?.slice(0, MOST_LISTED).map((formula, index) => {
      const left = classes
        ? `score of ${classes[index]}`
        : tree.link === "exp"
          ? `log(${name})`
          : name;
      return `${left} = ${[number(formula.intercept), ...formula.terms.map((term) => termText(tree, term))].join("\n  ")}`;
    });
  return card(
    title,
    support,
    answer,
    formulas && h("pre.excerpt", { tabindex: 0 }, formulas.join("\n")),
  );
}

function termText(tree, { feature, slope, category, offset, if_missing: gap }) {
  const unit = tree.features.get(feature).type === "date" ? ", in seconds since 1970" : "";
  if (slope !== undefined) return `${signed(slope)} × ${feature}${unit}`;
  return `${signed(offset ?? gap)} if ${feature} is ${category ?? "missing"}`;
}

function classBars(tree, shares) {
  const rows = shares.map((share, index) => ({
    label: String(tree.target.classes[index]),
    share,
    text: percent(share),
    colour: tree.classColour(index),
  }));
  return bars(
    rows
      .filter(({ share }) => share > 0)
      .sort((a, b) => b.share - a.share)
      .slice(0, MOST_LISTED),
  );
}
