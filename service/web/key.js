// The server's key, kept only for as long as the tab is open.

import { h } from "./dom.js";

const ITEM = "treeserve-key";
let asking;

export const storedKey = () => sessionStorage.getItem(ITEM);

export function forgetKey(refused) {
  if (storedKey() === refused) sessionStorage.removeItem(ITEM);
}

/** Resolves once there is a key to try. Requests that wait together share one dialog. */
export async function askForKey(complaint) {
  if (storedKey()) return;
  asking ??= new Promise((resolve) => {
    const input = h("input", {
      type: "password",
      required: true,
      pattern: "[ -~]*[!-~][ -~]*",
      autocomplete: "off",
    });
    const onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(ITEM, input.value.trim());
      dialog.remove();
      asking = undefined;
      resolve();
    };
    const form = h(
      "form.stack",
      { onsubmit },
      h("h2", { id: "key-title" }, "This server needs a key"),
      h(
        "p.muted",
        "It is the value of ",
        h("code", "TREESERVE_API_KEY"),
        ", and is kept until you close this tab.",
      ),
      complaint && h("p.notice.error", { role: "alert" }, complaint),
      h("label.field", h("span", "Key"), input),
      h("button.primary", "Continue"),
    );
    // Nothing works without the key, so Escape does not dismiss the question.
    const dialog = h(
      "dialog",
      { "aria-labelledby": "key-title", onclose: () => dialog.showModal() },
      form,
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  await asking;
}
