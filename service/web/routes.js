// Addresses within the page: #/ trains, and #/models/NAME/VERSION/TAB shows a version.

export const address = ({ model, version }, tab) =>
  ["#/models", model, version, tab].filter(Boolean).join("/");

export function currentRoute() {
  const [, section, model, version, tab] = location.hash.split("/");
  return section === "models" && model ? { model, version, tab } : null;
}

/** Shows the current address again, after something has changed on the server. */
export const refresh = () => dispatchEvent(new Event("hashchange"));
