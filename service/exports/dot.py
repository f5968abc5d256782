"""A drawing for Graphviz. Thresholds are exact; other figures are rounded and long lists cut."""

from collections.abc import Iterable

from core.model import Model
from core.outputs import choose_classes
from core.tree import ALL_BRANCHES
from service.conditions import Paths
from service.phrases import Phrases, rounded, word

_MOST_ITEMS = 8
_LONGEST_LINE = 200
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})

_HEAD = """digraph tree {
  graph [ordering=out];
  node [shape=box, style="rounded,filled", fillcolor="#f4f5f4", fontname=Helvetica];
  edge [fontname=Helvetica, fontsize=11];"""


def to_dot(model: Model) -> str:
    tree, phrases, paths = model.tree, Phrases(model, _MOST_ITEMS), Paths(model)
    classes, target = model.target.classes, word(model.target.name)
    chosen = choose_classes(tree.value, model.class_weights).tolist() if classes else []
    lines = [_HEAD]
    for node, feature in enumerate(tree.splits.feature.tolist()):
        if feature >= 0:
            lines.append(f"  {node} [{_label([phrases.name(feature), phrases.support(node)])}];")
            for child, condition in zip(tree.children(node), paths.branches(node), strict=True):
                text = [phrases.condition(condition)]
                if tree.splits.missing_branch[node] == ALL_BRANCHES:
                    text.append(f"{tree.weight[child] / tree.weight[node]:.1%} if missing")
                lines.append(f"  {node} -> {child} [{_label(text)}];")
            continue
        if not classes:
            answer = phrases.equation(node, rounded)
            if len(answer) > _MOST_ITEMS + 1:
                answer[_MOST_ITEMS:] = [f"and {len(answer) - _MOST_ITEMS} more terms"]
        elif tree.has_formulas:
            answer = [f"{target} by formula"]
        else:
            answer = [f"{target} = {word(classes[chosen[node]])}"]
        label = _label([*answer, f"leaf {node}: {phrases.support(node)}"])
        lines.append(f'  {node} [{label}, fillcolor="#d9efe4"];')
    return "\n".join(lines) + "\n}\n"


def _label(lines: Iterable[str]) -> str:
    short = (line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines)
    return 'label="' + "\\n".join(line.translate(_ESCAPES) for line in short) + '"'
