// The version in a form that runs elsewhere.

import { send, versionPath } from "../api.js";
import { h } from "../dom.js";
import { card, curlBox, downloadButton, excerpt, field, outlet, select } from "../widgets.js";

const FORMATS = new Map([
  ["rules", { title: "Rules to read", suffix: "txt" }],
  ["sql", { title: "SQL query", suffix: "sql" }],
  ["dot", { title: "Graphviz drawing", suffix: "dot" }],
  ["onnx", { title: "ONNX model", suffix: "onnx" }],
  ["document", { title: "JSON document", suffix: "json" }],
]);
const DIALECTS = [
  ["postgresql", "PostgreSQL"],
  ["sqlite", "SQLite"],
  ["duckdb", "DuckDB"],
];

export function exportTab(summary) {
  const format = select(
    [...FORMATS].map(([name, { title }]) => [name, title]),
    "rules",
  );
  const [dialect, table] = [select(DIALECTS, "postgresql"), h("input", { value: "data" })];
  const forSql = [field("Database", dialect), field("Table to score", table)];
  const [result, command] = [outlet(), curlBox()];

  async function load() {
    const chosen = format.value;
    for (const element of forSql) element.hidden = chosen !== "sql";
    const query = new URLSearchParams({
      format: chosen,
      ...(chosen === "sql" && { dialect: dialect.value, table: table.value }),
    });
    const request = {
      path: `${versionPath(summary)}/${chosen === "document" ? chosen : `export?${query}`}`,
      saveAs: `${summary.model}-${summary.version}.${FORMATS.get(chosen).suffix}`,
    };
    command.update(request);
    const blob = await (await send(request)).blob();
    return [
      chosen !== "onnx" && (await excerpt(blob, 300)),
      h("div.row", downloadButton(blob, request.saveAs)),
    ];
  }

  result.show(load);
  const choices = h(
    "div.fields",
    { onchange: () => result.show(load) },
    field("Format", format),
    forSql,
  );
  return card(
    "Export",
    "The SQL and the ONNX give the same answers as this server.",
    choices,
    result.element,
    command.element,
  );
}
