// A request is `{path, method, headers, form, json, saveAs}`, from which both fetch and curl follow.

import { askForKey, forgetKey, storedKey } from "./key.js";

export class Problem extends Error {
  constructor(detail, errors = {}) {
    super(detail);
    this.fields = Object.keys(errors);
  }
}

export const modelPath = (model) => `models/${encodeURIComponent(model)}`;
export const versionPath = ({ model, version }) =>
  `${modelPath(model)}/versions/${encodeURIComponent(version)}`;

const methodOf = ({ method, form, json }) => method ?? (form || json ? "POST" : "GET");
const isGiven = (value) => value != null && value !== "";
const pairsOf = (form) =>
  Object.entries(form).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter(isGiven)
      .map((value) => [name, value]),
  );

export async function send(request) {
  const headers = { ...request.headers };
  let body;
  if (request.form) {
    body = new FormData();
    for (const pair of pairsOf(request.form)) body.append(...pair);
  } else if (request.json) {
    body = JSON.stringify(request.json);
    headers["Content-Type"] = "application/json";
  }
  for (;;) {
    const key = storedKey();
    if (key) headers.Authorization = `Bearer ${key}`;
    const response = await fetch(request.path, { method: methodOf(request), headers, body }).catch(
      () => {
        const hint = request.form
          ? " If the file has changed since you chose it, choose it again."
          : "";
        throw new Problem(
          `The server did not answer. Check that it is running, and try again.${hint}`,
        );
      },
    );
    if (response.ok) return response;
    const problem = await response
      .json()
      .catch(() => ({ detail: `The server answered ${response.status}.` }));
    const keyIsAtFault = response.status === 401 || (response.status === 403 && key);
    if (!keyIsAtFault) throw new Problem(problem.detail, problem.errors);
    forgetKey(key);
    await askForKey(key && problem.detail);
  }
}

export const ask = async (request) => (await send(request)).json();

/** The items under `key` on every page of a listing, and the rest of its last page. */
export async function listing(path, key) {
  let page = await ask({ path });
  const items = page[key];
  while (page.next) {
    page = await ask({ path: path + new URL(page.next, location).search });
    items.push(...page[key]);
  }
  return { ...page, [key]: items };
}

const quoted = (text) =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export function curl(request) {
  const { path, method, headers = {}, form = {}, json, saveAs } = request;
  const parts = [`curl ${method ? `-X ${method} ` : ""}${quoted(new URL(path, location).href)}`];
  if (storedKey()) parts.push('-H "Authorization: Bearer $TREESERVE_API_KEY"');
  for (const [name, value] of Object.entries(headers))
    parts.push(`-H ${quoted(`${name}: ${value}`)}`);
  for (const [name, value] of pairsOf(form)) {
    // After -F, curl gives some characters a meaning of its own.
    if (value instanceof File) {
      const file = /[;,"\\]/.test(value.name) ? JSON.stringify(value.name) : value.name;
      parts.push(`-F ${quoted(`${name}=@${file}`)}`);
    } else {
      parts.push(
        `${/^[\w.-]+$/.test(value) ? "-F" : "--form-string"} ${quoted(`${name}=${value}`)}`,
      );
    }
  }
  if (json) parts.push(`--json ${quoted(JSON.stringify(json))}`);
  if (saveAs) parts.push(`-o ${quoted(saveAs)}`);
  return parts.join(parts.join(" ").length > 100 ? " \\\n  " : " ");
}
