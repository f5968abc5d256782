// From a file to a new version.

import { Problem, ask, send } from "../api.js";
import { fill, h } from "../dom.js";
import { count, percent } from "../format.js";
import { address, refresh } from "../routes.js";
import {
  actionForm,
  card,
  curlBox,
  field,
  fileDrop,
  outlet,
  select,
  warnings,
} from "../widgets.js";
import { columnChooser } from "./columns.js";
import { grid, optionFields, showApplicable, valuesOf } from "./options.js";

const POLL_MS = 150;
const PROMINENT = ["algorithm", "task"];
const ROLES = ["features", "ignore", "categorical", "weight", "group", "time"];

/** The file and reading options of the version trained last, by its `data_digest`. */
export const trainedOn = new Map();

export async function trainView() {
  const { schemas } = (await ask({ path: "openapi.json" })).components;
  const readingNames = Object.keys(schemas.InspectRequest.properties).filter(
    (name) => name !== "data",
  );
  const reading = optionFields(schemas.InspectRequest, readingNames);
  const elsewhere = ["model", "target", "data", "validation", ...ROLES, ...readingNames];
  const otherNames = Object.keys(schemas.TrainRequest.properties).filter(
    (name) => !elsewhere.includes(name),
  );
  const options = optionFields(schemas.TrainRequest, otherNames);
  const steps = outlet();
  let data;

  const inspect = () =>
    steps.show(async () => {
      const source = { data, ...valuesOf(reading) };
      return trainingForm(source, await ask({ path: "inspect", form: source }), options);
    });
  const readingBox = h(
    "details",
    { hidden: true, onchange: inspect },
    h("summary", "Change how the file is read"),
    grid(reading),
  );
  const drop = fileDrop("Drop a table here, or choose a file", (file) => {
    data = file;
    readingBox.hidden = false;
    introduction.hidden = true;
    inspect();
  });
  drop.classList.add("large");
  const introduction = h(
    "ol.introduction",
    h(
      "li",
      h("strong", "Check the columns"),
      "See how each was read, and pick the one to predict.",
    ),
    h(
      "li",
      h("strong", "Read the tree"),
      "Follow any row to its answer, and see how far to trust it.",
    ),
    h(
      "li",
      h("strong", "Put it to work"),
      "Score a file, call it over HTTP, or take it away as SQL or ONNX.",
    ),
  );
  const heading = h(
    "div",
    h("h1", "Train a model"),
    h("p.muted", "Give a table, and get a decision tree that says why."),
  );
  return h("div.stack.narrow", heading, drop, readingBox, steps.element, introduction);
}

function trainingForm(source, inspection, options) {
  const names = inspection.columns.map(({ name }) => name);
  const columns = columnChooser(inspection);
  const target = select([["", "Choose a column"], ...names], "", {
    name: "target",
    required: true,
  });
  const suggested = source.data.name
    .split(".")[0]
    .replace(/[^\w-]+/g, "-")
    .replace(/^[_-]+|-+$/g, "");
  const model = h("input", {
    name: "model",
    required: true,
    value: suggested.slice(0, 100) || "model",
  });
  const validation = h("input", { name: "validation", type: "file" });
  const [result, command, progress] = [outlet(), curlBox(), h("div.progress", { hidden: true })];

  const request = () => ({
    path: "train",
    form: {
      ...source,
      model: model.value,
      target: target.value,
      ...columns.roles(),
      ...valuesOf(options),
      validation: validation.files[0],
    },
  });
  function update() {
    columns.markTarget(target.value);
    showApplicable(options);
    if (target.value) command.update(request());
  }

  async function train() {
    fill(result.element);
    for (const input of form.elements) input.removeAttribute("aria-invalid");
    try {
      const summary = await runJob(request(), progress);
      if (!summary) return h("p.notice", "Training was cancelled, and nothing was stored.");
      trainedOn.clear();
      trainedOn.set(summary.data_digest, source);
      if (form.isConnected) location.hash = address(summary);
      else refresh();
    } catch (error) {
      for (const input of form.elements) if (error.fields?.includes(input.name)) point(input);
      throw error;
    } finally {
      progress.hidden = true;
    }
  }

  const more = grid(
    options,
    [...options.keys()].filter((name) => !PROMINENT.includes(name)),
  );
  more.append(field("Validation table", validation, "A second table, by which to prune."));
  const main = grid(options, PROMINENT);
  main.prepend(
    field("Column to predict", target),
    field("Model name", model, "Training a name again adds a version."),
  );
  const reasons = inspection.columns.map(({ reason }) => reason);
  const general = inspection.warnings.filter(({ message }) => !reasons.includes(message));
  const size = `${count(inspection.rows, "row")} and ${count(names.length, "column")}.`;
  const form = actionForm(
    result,
    train,
    card("Columns", size, warnings(general), columns.element),
    card(
      "Training",
      null,
      main,
      h("details", h("summary", "More options"), more),
      h("div.row", h("button.primary", "Train"), progress),
      result.element,
      command.element,
    ),
  );
  form.addEventListener("input", update);
  form.addEventListener("invalid", ({ target: input }) => point(input), true);
  update();
  return form;
}

function point(input) {
  input.setAttribute("aria-invalid", "true");
  input.closest("details")?.setAttribute("open", "");
}

/** The new version's summary, or nothing if the job was cancelled. */
async function runJob(request, progress) {
  const [bar, state] = [
    h("progress", { "aria-label": "Training" }),
    h("span.muted", "Sending the file"),
  ];
  fill(progress, bar, state).hidden = false;
  let job = await ask({ ...request, headers: { Prefer: "respond-async" } });
  const path = `jobs/${job.id}`;
  let cancelling = false;
  progress.append(
    h("button.small", { type: "button", onclick: () => (cancelling = true) }, "Cancel"),
  );
  while (job.state === "queued" || job.state === "running") {
    bar.value = job.progress;
    fill(
      state,
      job.state === "queued"
        ? "Waiting for its turn"
        : percent(Math.round(job.progress * 100) / 100),
    );
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    // A job that has just ended cannot be cancelled, and its state then says how it ended.
    if (cancelling) await send({ path, method: "DELETE" }).catch(() => {});
    job = await ask({ path });
  }
  if (job.state === "failed") throw new Problem(job.error.detail, job.error.errors);
  return job.result;
}
