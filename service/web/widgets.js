// Small parts that several views use.

import { Problem, curl } from "./api.js";
import { fill, h } from "./dom.js";

/** The server's messages put names between backticks. */
export const prose = (text) =>
  text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

export function failure(error) {
  if (!(error instanceof Problem)) reportError(error);
  return h("p.notice.error", { role: "alert" }, prose(error.message));
}

export const warnings = (list) => list.map(({ message }) => h("p.notice", prose(message)));

export const card = (title, hint, ...body) =>
  h("section.card.stack", h("div", h("h2", title), hint && h("p.muted", hint)), body);

let fields = 0;

export function field(title, control, help) {
  control.id = `field-${++fields}`;
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  const hint = help && h("small", { id: `${control.id}-help` }, prose(help));
  return h("div.field", h("label", { for: control.id, title }, title), control, hint);
}

/** Each choice is its text, or [value, text]. */
export function select(choices, chosen, attributes = {}) {
  const options = choices.map((choice) => {
    const [value, text] = Array.isArray(choice) ? choice : [choice, choice];
    return h("option", { value, selected: value === chosen }, text);
  });
  return h("select", attributes, options);
}

/** A heading for a column of numbers, which is aligned right. */
export const figure = (title) => ({ title });

export function table(headings, rows) {
  const cell = (tag, column, content) => h(headings[column].title ? `${tag}.figure` : tag, content);
  const head = h(
    "tr",
    headings.map((heading, column) => cell("th", column, heading.title ?? heading)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      row.map((content, column) => cell("td", column, content)),
    ),
  );
  return h("div.scroll", { tabindex: 0 }, h("table", h("thead", head), h("tbody", body)));
}

/** Each row is {label, share, text}, with a share from 0 to 1. */
export function bars(rows) {
  const line = ({ label, share, text, colour = "var(--accent)" }) => [
    h("span.label", { title: label }, label),
    h("span.track", h("span", { style: { width: `${share * 100}%`, background: colour } })),
    h("span.figure", text),
  ];
  return h("div.bars", rows.map(line));
}

/** A place for the result of slow work. `show` takes a function that makes it; the last call wins. */
export function outlet() {
  const element = h("div.stack.outlet", { "aria-live": "polite" });
  let latest;
  async function show(make) {
    const turn = (latest = Symbol());
    element.setAttribute("aria-busy", "true");
    let content;
    try {
      content = await make();
    } catch (error) {
      content = failure(error);
    }
    if (turn === latest) fill(element, content).removeAttribute("aria-busy");
  }
  return { element, show };
}

/** A form that runs `act` once at a time, and shows what it returns, or its error, in `result`. */
export function actionForm(result, act, ...children) {
  let running = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (running) return;
    running = true;
    await result.show(act);
    running = false;
  }
  return h("form.stack", { onsubmit }, children);
}

export function fileDrop(prompt, onfile) {
  const name = h("strong", prompt);
  const hint = h("small", "CSV, Excel, JSON, Parquet or Arrow");
  const input = h("input.hidden", {
    type: "file",
    "aria-label": prompt,
    onchange: () => take(input.files[0]),
  });
  const zone = h("label.drop", input, name, hint);
  function take(file) {
    if (!file) return;
    fill(name, file.name);
    fill(hint, "Drop or choose another file");
    zone.classList.add("filled");
    input.value = ""; // So that the same file can be chosen again after an edit.
    onfile(file);
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files[0]);
    });
  }
  return zone;
}

/** The command that does the same; `update` takes the request. */
export function curlBox(request) {
  const code = h("pre", { tabindex: 0 });
  async function copy({ target }) {
    await navigator.clipboard.writeText(code.textContent);
    fill(target, "Copied");
  }
  const button =
    navigator.clipboard && h("button.small", { type: "button", onclick: copy }, "Copy");
  const element = h(
    "details.curl",
    { hidden: true },
    h("summary", "The same with curl"),
    h("div", code, button),
  );
  function update(changed) {
    element.hidden = false;
    fill(code, curl(changed));
    if (button) fill(button, "Copy");
  }
  if (request) update(request);
  return { element, update };
}

export function downloadButton(blob, name) {
  function onclick() {
    const href = URL.createObjectURL(blob);
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return h("button.primary", { type: "button", onclick }, `Download ${name}`);
}

export async function excerpt(blob, mostLines) {
  const MOST_BYTES = 40_000;
  const lines = (await blob.slice(0, MOST_BYTES).text()).trimEnd().split(/\r?\n/);
  const isCut = blob.size > MOST_BYTES || lines.length > mostLines;
  return h("pre.excerpt", { tabindex: 0 }, lines.slice(0, mostLines).join("\n"), isCut && "\n…");
}
