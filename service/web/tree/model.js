// A document's nodes, with what the drawing needs: parents, sizes, words and colours.

import { count, number, percent, quantity } from "../format.js";

const CLASS_COLOURS = [
  "#3d8fd1",
  "#e8873a",
  "#2fa37c",
  "#c765a6",
  "#d3b021",
  "#8470d6",
  "#d9564f",
  "#58b5c4",
  "#9a7654",
  "#8c97a0",
];
const [LOW, MIDDLE, HIGH] = [
  [61, 143, 209],
  [176, 184, 178],
  [232, 122, 48],
];
const LISTED_CATEGORIES = 30;

export class TreeModel {
  constructor({ nodes, features, target, formula_rules: rules }) {
    Object.assign(this, { nodes, target, link: rules?.link });
    this.features = new Map(features.map((feature) => [feature.name, feature]));
    nodes[0].depth = 0;
    for (const [id, node] of nodes.entries()) {
      node.id = id;
      node.branches = (node.children ?? []).map((child) =>
        Object.assign(nodes[child], { parent: node, depth: node.depth + 1 }),
      );
    }
    for (const node of nodes.toReversed())
      node.leaves = node.branches.reduce((sum, { leaves }) => sum + leaves, 0) || 1;
    if (!target.classes) {
      const values = Float64Array.from(nodes, ({ value }) => value).sort();
      this.range = [values[0], values.at(-1)];
    }
  }

  /** The features that can change a prediction, in the table's order. */
  usedFeatures() {
    const termsOf = ({ formulas = [] }) => formulas.flatMap(({ terms }) => terms);
    const used = new Set(
      this.nodes.flatMap((node) => node.split ?? termsOf(node)).map(({ feature }) => feature),
    );
    return [...this.features.values()].filter(({ name }) => used.has(name));
  }

  /** From the root down to the node. */
  lineage(node) {
    const line = [];
    for (let step = node; step; step = step.parent) line.push(step);
    return line.reverse();
  }

  /** What takes a row from the node's parent to it. */
  condition(node) {
    if (!node.parent) return "All rows";
    const { split, branches } = node.parent;
    const [branch, feature] = [node.id - branches[0].id, this.features.get(split.feature)];
    const orMissing = split.missing === branch && feature.has_gaps ? " or missing" : "";
    if (split.type === "threshold")
      return `${feature.name} ${branch ? ">" : "≤"} ${quantity(feature, split.threshold)}${orMissing}`;
    const listed = split.categories?.[branch] ?? [];
    if (!listed.length)
      return `${feature.name} is ${split.missing === branch || branch ? "missing" : "known"}`;
    const rest =
      listed.length > LISTED_CATEGORIES
        ? ` and ${number(listed.length - LISTED_CATEGORIES)} more`
        : "";
    return `${feature.name}: ${listed.slice(0, LISTED_CATEGORIES).join(", ")}${rest}${orMissing}`;
  }

  bestClass({ value }) {
    const costs = value.map((share, index) => share * this.target.class_weights[index]);
    const most = Math.max(...costs);
    return costs.findIndex((cost) => cost >= most * (1 - 1e-10));
  }

  answer(node) {
    if (!this.target.classes) return `${node.formulas ? "≈ " : ""}${number(node.value)}`;
    const best = this.bestClass(node);
    return `${this.target.classes[best]} ${percent(Math.round(node.value[best] * 100) / 100)}`;
  }

  support = ({ rows }) => count(rows, "row");

  classColour = (index) => CLASS_COLOURS[index % CLASS_COLOURS.length];

  /** By class; or from blue for the lowest value, through grey for the mean, to orange. */
  colour(node) {
    if (this.target.classes) return this.classColour(this.bestClass(node));
    const mean = this.nodes[0].value;
    const [end, limit] = node.value < mean ? [LOW, this.range[0]] : [HIGH, this.range[1]];
    const share = Math.sqrt((node.value - mean) / (limit - mean) || 0);
    return `rgb(${MIDDLE.map((channel, index) => Math.round(channel + (end[index] - channel) * share))})`;
  }
}
