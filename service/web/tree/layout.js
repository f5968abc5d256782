// Where the unfolded nodes lie: the root on the left, and a row for each end of a branch.

export const CARD = { width: 176, height: 48 };
export const PITCH = { x: 216, y: 58 };

export const isOpen = (node) => node.open && node.branches.length > 0;

/** Sets `x` (the left edge) and `y` (the middle) of each node on show, and returns them top to bottom. */
export function layOut(root) {
  const shown = [];
  let [rows, width] = [0, 0];
  for (const pending = [root]; pending.length;) {
    const node = pending.pop();
    shown.push(node);
    node.x = node.depth * PITCH.x;
    width = Math.max(width, node.x + PITCH.x);
    if (isOpen(node)) for (const child of node.branches.toReversed()) pending.push(child);
    else node.y = (rows++ + 0.5) * PITCH.y;
  }
  for (const node of shown.toReversed())
    if (isOpen(node)) node.y = (node.branches[0].y + node.branches.at(-1).y) / 2;
  return { shown, width, height: rows * PITCH.y };
}

/** Folds everything, then opens the splits with the most rows for as long as the tree fits. */
export function unfoldToFit(nodes, width, height) {
  for (const node of nodes) node.open = false;
  let rows = 1;
  for (const waiting = [nodes[0]]; waiting.length; waiting.sort((a, b) => a.weight - b.weight)) {
    const node = waiting.pop();
    const added = node.branches.length - 1;
    const fits = (rows + added) * PITCH.y <= height && (node.depth + 2) * PITCH.x <= width;
    if (added < 0 || (node.parent && !fits)) continue;
    node.open = true;
    rows += added;
    for (const child of node.branches) waiting.push(child);
  }
}
