"""Predicts one row from a model document, by docs/document.md and with nothing of ours."""

import math


def predict(document, row):
    """The prediction and the outputs. `row` holds numbers, categories, and dates as seconds."""
    nodes, rules, target = document["nodes"], document.get("formula_rules"), document["target"]
    known = {f["name"]: f["categories"] for f in document["features"] if "categories" in f}
    row = {name: x for name, x in row.items() if x in known.get(name, [x])}
    outputs, pending = [0.0] * len(target.get("classes", [0])), [(nodes[0], 1.0)]
    while pending:
        node, share = pending.pop()
        if "split" not in node:
            value = formulas(node, rules, row) if rules else node["value"]
            value = value if isinstance(value, list) else [value]
            outputs = [total + share * part for total, part in zip(outputs, value, strict=True)]
        elif (taken := branch(node["split"], row.get(node["split"]["feature"]))) != "all":
            pending.append((nodes[node["children"][taken]], share))
        else:
            children = [nodes[child] for child in reversed(node["children"])]
            pending += [(child, share * (child["weight"] / node["weight"])) for child in children]
    if "classes" not in target:
        return outputs[0], outputs
    costs = [p * weight for p, weight in zip(outputs, target["class_weights"], strict=True)]
    return target["classes"][[c >= max(costs) * (1 - 1e-10) for c in costs].index(True)], outputs


def branch(split, x):
    if x is not None and split["type"] != "category":
        return int(x > split.get("threshold", math.inf))
    places = [place for place, group in enumerate(split.get("categories", [])) if x in group]
    return places[0] if places else split["missing"]


def formulas(node, rules, row):
    sums = [formula["intercept"] for formula in node["formulas"]]
    for output, formula in enumerate(node["formulas"]):
        for term in formula["terms"]:
            x, bounds = row.get(term["feature"]), rules["input_bounds"].get(term["feature"])
            if "slope" in term:
                sums[output] += term["slope"] * (term["stand_in"] if x is None else clip(x, bounds))
            elif x == term.get("category"):
                sums[output] += term["if_missing" if x is None else "offset"]
    if rules["link"] == "softmax":
        powers = [math.exp(total - max(sums)) for total in sums]
        return [power / sum(powers) for power in powers]
    return clip(math.exp(sums[0]) if rules["link"] == "exp" else sums[0], rules["output_bounds"])


def clip(x, bounds):
    low, high = bounds or (None, None)
    return min(max(x, x if low is None else low), math.inf if high is None else high)
