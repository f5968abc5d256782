"""A trained model as a versioned JSON document, and back. docs/document.md describes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import jiter
import numpy as np

from core.model import Model
from core.problems import InputError
from core.report import Report, Trained
from core.table import Feature
from core.tree import NO_FORMULAS, Formulas
from schemas import base
from schemas.document.digests import model_digest
from schemas.document.head import FORMAT, FORMAT_VERSION, LINKS, DocumentSchema
from schemas.document.read_nodes import read_nodes
from schemas.document.write_nodes import write_nodes
from schemas.options import column_roles, learner_options
from schemas.reading import ColumnReport, ColumnReportSchema, Reading, ReadingSchema
from schemas.report import dump_report

_DOCUMENT, _READING, _COLUMNS = DocumentSchema(), ReadingSchema(), ColumnReportSchema(many=True)


@dataclass(frozen=True, eq=False)
class Document:
    """It holds no name, version or time, so the same training always gives the same bytes."""

    model: Model
    report: Report
    data_digest: str
    reading: Reading = field(default_factory=Reading)
    columns: tuple[ColumnReport, ...] = ()
    roles: dict[str, Any] = field(default_factory=lambda: column_roles({}))

    @property
    def trained(self) -> Trained:
        return Trained(self.model, self.report)

    @cached_property
    def digest(self) -> str:
        return model_digest(self.model)


def summarise(document: Document) -> dict[str, Any]:
    """A version's summary, but for what the store adds."""
    model = document.model
    return {
        "algorithm": model.algorithm,
        "task": model.task,
        "target": model.target.name,
        "classes": list(model.target.classes) or None,
        "features": [
            {"name": feature.name, "type": feature.kind, "importance": importance}
            for feature, importance in zip(model.features, document.report.importances, strict=True)
        ],
        "leaves": model.tree.leaves,
        "depth": model.tree.depth,
        **_dump_provenance(document),
    }


def dump(document: Document) -> bytes:
    """Strict JSON, with a line for each part, feature and node."""
    model, target = document.model, document.model.target
    classes = {"classes": target.classes, "class_weights": target.class_weights}
    parts = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "algorithm": model.algorithm,
        "task": model.task,
        "target": {"name": target.name, **(classes if target.classes else {})},
        "features": list(map(_dump_feature, model.features, document.report.importances)),
        **_dump_provenance(document),
        **({"formula_rules": _dump_formula_rules(model)} if model.tree.has_formulas else {}),
        "nodes": write_nodes(model),
    }
    try:
        lines = [b' "%b": %b' % (key.encode(), _lay_out(part)) for key, part in parts.items()]
    except ValueError:
        raise InputError(
            "The model's figures overflow. Scale the target or the weights down.", "data"
        ) from None
    return b"{\n%b\n}\n" % b",\n".join(lines)


def load(raw: bytes) -> Document:
    """Checks the document in full, and raises InputError for the first fault."""
    try:
        return from_json(jiter.from_json(raw, allow_inf_nan=False))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The document is not JSON: {error}.") from None


def from_json(value: Any) -> Document:
    """Likewise, for a document that has been parsed."""
    _check_format(value)
    head = base.load(_DOCUMENT, value)
    features = tuple(feature for feature, _ in head["features"])
    rules = head.get("formula_rules")
    formulas = _load_formula_rules(rules, features) if rules else None
    tree = read_nodes(head["nodes"], features, head["target"], formulas)
    report = Report(
        learner_options(head["options"]),
        head["rows"],
        tuple(importance for _, importance in head["features"]),
        head["metrics"],
        head["pruning"],
        tuple(head["warnings"]),
        tuple(head["candidates"]),
    )
    model = Model(head["algorithm"], features, head["target"], tree)
    columns, roles = tuple(head["columns"]), column_roles(head["options"])
    return Document(model, report, head["data_digest"], head["reading"], columns, roles)


def _check_format(value: Any) -> None:
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise InputError(
            f"This is not a model document, whose `format` is {FORMAT!r}. Send what "
            "GET /models/{name}/versions/{version}/document gives.",
            "format",
        )
    version = value.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"The document has `format_version` {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade treeserve to open it.",
            "format_version",
        )


def _lay_out(part: Any) -> bytes:
    if isinstance(part, list) and part:
        lines = [jiter.to_json(item, allow_inf_nan=False) for item in part]
        return b"[\n  %b\n ]" % b",\n  ".join(lines)
    return jiter.to_json(part, allow_inf_nan=False)


def _dump_provenance(document: Document) -> dict[str, Any]:
    return {
        **dump_report(document.report, document.roles),
        "reading": _READING.dump(document.reading),
        "columns": _COLUMNS.dump(document.columns),
        "digest": document.digest,
        "data_digest": document.data_digest,
    }


def _dump_feature(feature: Feature, importance: float) -> dict[str, Any]:
    values = (
        {"categories": feature.levels}
        if feature.kind == "categorical"
        else {"range": feature.range}
    )
    return {
        "name": feature.name,
        "type": feature.kind,
        "importance": importance,
        "has_gaps": feature.has_gaps,
        **values,
        **({"spellings": feature.spellings} if feature.spellings else {}),
    }


def _dump_formula_rules(model: Model) -> dict[str, Any]:
    def ends(bounds: Sequence[float]) -> list[float | None]:
        return [end if math.isfinite(end) else None for end in bounds]

    formulas = model.tree.formulas
    inputs = zip(model.features, map(ends, formulas.input_bounds.tolist()), strict=True)
    return {
        "link": next(name for name, link in LINKS.items() if link == formulas.link),
        "input_bounds": {feature.name: pair for feature, pair in inputs if pair != [None, None]},
        "output_bounds": ends(formulas.output_bounds.tolist()),
    }


def _load_formula_rules(rules: dict[str, Any], features: Sequence[Feature]) -> Formulas:
    pairs = [rules["input_bounds"].get(feature.name, [None, None]) for feature in features]
    bounds = np.array([*pairs, rules["output_bounds"]], np.float64)
    bounds = np.where(np.isnan(bounds), [-np.inf, np.inf], bounds)
    return NO_FORMULAS._replace(
        link=LINKS[rules["link"]], input_bounds=bounds[:-1], output_bounds=bounds[-1]
    )
