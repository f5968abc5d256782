// The frame: the list of models, and the view that the address names.

import { listing } from "./api.js";
import { fill, h } from "./dom.js";
import { askForKey } from "./key.js";
import { address, currentRoute } from "./routes.js";
import { modelView } from "./views/model.js";
import { trainView } from "./views/train.js";
import { outlet } from "./widgets.js";

const main = document.querySelector("main");
const [view, list] = [outlet(), outlet()];
let training; // Kept, so that the file and options are still there for another try.

async function modelLinks(open) {
  const { models } = await listing("models", "models");
  const link = ({ model, latest }) =>
    h(
      "a",
      { href: address({ model }), "aria-current": model === open && "page" },
      h("strong", model),
      h("small", `${latest.target} · v${latest.version}`),
    );
  return [h("h2", "Models"), models.length ? models.map(link) : h("p.muted", "None yet.")];
}

async function show(event) {
  const route = currentRoute();
  const wasOnTabs = document.activeElement.closest(".tabs");
  document.title = route ? `${route.model} · treeserve` : "treeserve";
  list.show(() => modelLinks(route?.model));
  await view.show(async () => (route ? modelView(route) : (training ??= await trainView())));
  if (event)
    (wasOnTabs ? (main.querySelector(".tabs [aria-current]") ?? main) : main).focus({
      preventScroll: true,
    });
  if (!wasOnTabs) scrollTo(0, 0);
}

for (const { element } of [view, list]) element.removeAttribute("aria-live");
fill(main, view.element);
fill(document.querySelector("#models"), list.element);
// A file dropped beside its zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
if (document.documentElement.dataset.needsKey === "true") await askForKey();
addEventListener("hashchange", show);
show();
