// The tree to fold, drag and zoom. Only the cards in the frame exist, so its size hardly matters.

import { fill, h } from "../dom.js";
import { count, number } from "../format.js";
import { COMFORTABLE, Camera } from "./camera.js";
import { CARD, isOpen, layOut, unfoldToFit } from "./layout.js";
import { paint } from "./paint.js";

const ZOOM_STEP = 1.5;
const DRAG_PIXELS = 4;
const LONGEST_TRAIL = 24;

export class TreeView {
  #camera = new Camera();
  #canvas = h("canvas", { "aria-hidden": "true" });
  #status = h("span.muted", { role: "status" });
  #trail = h("div.trail", { role: "group", "aria-label": "Path to the node selected" });
  #cards = new Map();
  #lit = new Set();
  #shown = [];
  #drawing = 0;
  #tree;
  #selected;
  #onselect;
  #frame;

  constructor(tree, onselect) {
    [this.#tree, this.#selected, this.#onselect] = [tree, tree.nodes[0], onselect];
    const attributes = {
      role: "tree",
      tabindex: 0,
      "aria-label": "The tree. Arrow keys move, and Enter folds.",
    };
    this.#frame = h("div.tree", attributes, this.#canvas);
    const button = (text, onclick, label) =>
      h("button.small", { onclick, "aria-label": label }, text);
    const tools = h(
      "div.row",
      button("Unfold all", () => this.#unfoldAll()),
      button("Fold", () => this.#foldToFit()),
      button("−", () => this.#zoomBy(1 / ZOOM_STEP), "Zoom out"),
      button("+", () => this.#zoomBy(ZOOM_STEP), "Zoom in"),
      button("Fit", () => this.#fit()),
    );
    this.element = h(
      "div.card.tree-card",
      h("div.tools", this.#status, tools),
      this.#frame,
      this.#trail,
    );
    this.#listen();
  }

  /** Lights the paths to these nodes, and goes to the first. */
  light(ids) {
    const nodes = ids.map((id) => this.#tree.nodes[id]);
    this.#lit = new Set(nodes.flatMap((node) => this.#tree.lineage(node)));
    for (const { parent } of this.#lit) if (parent) parent.open = true;
    this.#layOut();
    this.#camera.follow(this.#tree.lineage(nodes[0]));
    this.#select(nodes[0]);
  }

  #listen() {
    const frame = this.#frame;
    new ResizeObserver(([{ contentRect }]) => this.#resize(contentRect)).observe(frame);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
    frame.addEventListener("keydown", (event) => this.#press(event));
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    let last;
    frame.addEventListener("pointerdown", (event) => (last = event));
    frame.addEventListener("pointermove", (event) => {
      if (!event.buttons || event.pointerId !== last?.pointerId) return;
      const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (!frame.hasPointerCapture(event.pointerId) && Math.hypot(right, down) < DRAG_PIXELS)
        return;
      frame.setPointerCapture(event.pointerId);
      last = event;
      this.#camera.move(right, down);
      this.#draw();
    });
    // A drag captures the pointer, so only a true click reaches the canvas.
    this.#canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      if (this.#camera.isReadable) return;
      const distance = ({ x, y }) => Math.hypot(x - offsetX, y - offsetY);
      const distances = this.#shown.map((node) => distance(this.#camera.place(node)));
      this.#select(this.#shown[distances.indexOf(distances.reduce((a, b) => Math.min(a, b)))]);
    });
  }

  #resize({ width, height }) {
    const { frame } = this.#camera;
    if (!width || (width === frame.width && height === frame.height)) return;
    this.#camera.frame = { width, height };
    if (!this.#shown.length) this.#foldToFit();
    else this.#fit();
  }

  #wheel(event) {
    // Until the tree is clicked, the wheel scrolls the page.
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && document.activeElement !== this.#frame) return;
    event.preventDefault();
    const { left, top } = this.#frame.getBoundingClientRect();
    const about = { x: event.clientX - left, y: event.clientY - top };
    if (zooms)
      this.#camera.zoomTo(this.#camera.zoom * ZOOM_STEP ** Math.tanh(-event.deltaY / 40), about);
    else this.#camera.move(-event.deltaX, -event.deltaY);
    this.#draw();
  }

  #press(event) {
    const node = this.#selected;
    const neighbour = (step) => {
      const level = this.#shown.filter(({ depth }) => depth === node.depth);
      return level[level.indexOf(node) + step];
    };
    const actions = {
      ArrowLeft: () => this.#select(node.parent),
      ArrowRight: () => (node.open ? this.#select(node.branches[0]) : this.#toggle(node)),
      ArrowUp: () => this.#select(neighbour(-1)),
      ArrowDown: () => this.#select(neighbour(1)),
      Home: () => this.#select(this.#tree.nodes[0]),
      Enter: () => this.#toggle(node),
      " ": () => this.#toggle(node),
      "+": () => this.#zoomBy(ZOOM_STEP),
      "=": () => this.#zoomBy(ZOOM_STEP),
      "-": () => this.#zoomBy(1 / ZOOM_STEP),
      0: () => this.#fit(),
    };
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }

  #select(node) {
    if (!node) return;
    this.#selected = node;
    this.#camera.reveal(node);
    const line = this.#tree.lineage(node);
    const step = (to) =>
      h("button.chip", { tabindex: -1, onclick: () => this.#select(to) }, this.#tree.condition(to));
    fill(this.#trail, line.length > LONGEST_TRAIL && "…", line.slice(-LONGEST_TRAIL).map(step));
    this.#onselect(node);
    this.#draw();
  }

  #toggle(node) {
    const before = node.y;
    node.open = !node.open;
    this.#layOut();
    this.#camera.y -= (node.y - before) * this.#camera.scale.y;
    if (isOpen(node)) this.#camera.reveal(node.branches[0]);
    this.#select(node);
  }

  #unfoldAll() {
    for (const node of this.#tree.nodes) node.open = true;
    this.#layOut();
    this.#fit();
  }

  #foldToFit() {
    const { width, height } = this.#camera.frame;
    unfoldToFit(this.#tree.nodes, width / (COMFORTABLE - 0.1), height / COMFORTABLE);
    this.#layOut();
    this.#camera.fit();
    this.#select(this.#tree.nodes[0]);
  }

  #fit() {
    this.#camera.fit();
    this.#draw();
  }

  #zoomBy(factor) {
    // From afar the steps are longer, as the way is.
    this.#camera.zoomTo(this.#camera.zoom * (this.#camera.zoom < 0.2 ? factor ** 2 : factor));
    this.#draw();
  }

  #layOut() {
    const { shown, width, height } = layOut(this.#tree.nodes[0]);
    this.#shown = shown;
    this.#camera.drawing = { width, height };
  }

  #draw() {
    cancelAnimationFrame(this.#drawing);
    this.#drawing = requestAnimationFrame(() => {
      paint(this.#canvas, this.#camera, this.#tree, this.#shown, this.#lit);
      this.#placeCards();
      const status = [
        count(this.#tree.nodes[0].leaves, "leaf", "leaves"),
        this.#shown.length < this.#tree.nodes.length ? ", partly folded" : "",
        this.#camera.isReadable ? "" : " · click anywhere to go there",
      ].join("");
      if (this.#status.textContent !== status) fill(this.#status, status);
    });
  }

  #placeCards() {
    const { frame, zoom, isReadable } = this.#camera;
    const cards = new Map();
    for (const node of isReadable ? this.#shown : []) {
      const { x, y } = this.#camera.place(node);
      const isInFrame =
        x > -2 * CARD.width &&
        x < frame.width &&
        y > -CARD.height &&
        y < frame.height + CARD.height;
      if (!isInFrame && node !== this.#selected) continue;
      const card = this.#cards.get(node) ?? this.#frame.appendChild(this.#card(node));
      card.style.transform = `translate(${x}px, ${y - (CARD.height * zoom) / 2}px) scale(${zoom})`;
      card.classList.toggle("lit", this.#lit.has(node));
      card.ariaSelected = node === this.#selected;
      if (node.branches.length) {
        card.ariaExpanded = isOpen(node);
        card.lastChild.textContent = isOpen(node) ? "−" : `+${number(node.leaves)}`;
      }
      cards.set(node, card);
    }
    for (const [node, card] of this.#cards) if (!cards.has(node)) card.remove();
    this.#cards = cards;
    this.#frame.setAttribute("aria-activedescendant", cards.get(this.#selected)?.id ?? "");
  }

  #card(node) {
    const tree = this.#tree;
    const fold = (event) => {
      event.stopPropagation();
      this.#toggle(node);
    };
    const attributes = {
      id: `node-${node.id}`,
      role: "treeitem",
      "aria-level": node.depth + 1,
      title: tree.condition(node),
      style: {
        "--colour": tree.colour(node),
        width: `${CARD.width}px`,
        height: `${CARD.height}px`,
      },
      onclick: () => this.#select(node),
    };
    return h(
      node.branches.length ? "div.node" : "div.node.leaf",
      attributes,
      h("div.condition", tree.condition(node)),
      h("div.answer", h("strong", tree.answer(node)), h("small", tree.support(node))),
      node.branches.length && h("span.fold", { "aria-hidden": "true", onclick: fold }),
    );
  }
}
