// One version: its headline figures, and a tab for each thing to do with it.

import { ask, listing, modelPath, versionPath } from "../api.js";
import { h } from "../dom.js";
import { METRICS, count, moment, number } from "../format.js";
import { address } from "../routes.js";
import { outlet, select, warnings } from "../widgets.js";
import { ASSESSMENTS, accuracyTab } from "./accuracy.js";
import { exportTab } from "./export.js";
import { exploreTab } from "./explore.js";
import { pruningTab } from "./pruning.js";
import { scoreTab } from "./score.js";
import { aliasChips, versionsTab } from "./versions.js";

const TABS = new Map([
  ["tree", ["Tree", exploreTab]],
  ["accuracy", ["Accuracy", accuracyTab]],
  ["pruning", ["Pruning", pruningTab]],
  ["score", ["Score a file", scoreTab]],
  ["versions", ["Versions", versionsTab]],
  ["export", ["Export", exportTab]],
]);

// The tabs of the version on show, so that going back to one finds it as it was left.
let opened = { key: null };

export async function modelView(route) {
  const history = await listing(modelPath(route.model), "versions");
  const summary = await ask({
    path: versionPath({ ...route, version: route.version ?? "latest" }),
  });
  const tab = TABS.has(route.tab) ? route.tab : "tree";
  const key = JSON.stringify([address(summary), history]);
  if (opened.key !== key) opened = { key };
  if (!opened[tab]) {
    opened[tab] = outlet();
    opened[tab].element.removeAttribute("aria-live");
    opened[tab].show(() => TABS.get(tab)[1](summary, history));
  }
  const links = [...TABS].map(([name, [title]]) =>
    h("a", { href: address(summary, name), "aria-current": name === tab && "page" }, title),
  );
  return [
    h("div.heading", title(summary, history, tab), headlines(summary)),
    warnings(summary.warnings),
    h("nav.tabs", { "aria-label": "Views of this version" }, links),
    opened[tab].element,
  ];
}

function title(summary, { versions, aliases }, tab) {
  const choices = versions.map(({ version }) => [version, `Version ${version}`]).reverse();
  const onchange = ({ target }) =>
    (location.hash = address({ ...summary, version: target.value }, tab));
  const origin = summary.pruned_from
    ? `pruned from version ${summary.pruned_from}`
    : `from ${count(summary.rows, "row")}`;
  return h(
    "div",
    h(
      "div.row",
      h("h1", summary.model),
      select(choices, summary.version, { "aria-label": "Version", onchange }),
      aliasChips(aliases, summary.version),
    ),
    h(
      "p.muted",
      "Predicts ",
      h("strong", summary.target),
      ` · ${summary.algorithm}, ${origin} · ${moment(summary.created_at)}`,
    ),
    summary.description && h("p.muted", summary.description),
  );
}

function headlines({ metrics, task, leaves, depth }) {
  const [source, how] = ASSESSMENTS.find(([name]) => metrics[name]) ?? [];
  const tile = (name, value, note) =>
    h("div", h("dt", name), h("dd", h("strong", value), h("small", note)));
  const figures =
    source &&
    METRICS[task]
      .slice(0, 2)
      .map(([name, text, write]) => tile(text, write(metrics[source][name]), how.toLowerCase()));
  return h(
    "dl.headlines",
    figures,
    tile("Leaves", number(leaves), `${count(depth, "level")} deep`),
  );
}
