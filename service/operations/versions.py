"""New versions that need no training: pruned further, or brought from elsewhere."""

from dataclasses import replace
from typing import Any

from core.problems import Notice
from core.training import prune_further
from schemas.document import from_json
from schemas.reading import take_reading_options
from service.operations.loading import Served, draft
from service.operations.samples import validation_sample
from service.readers import Limits, read_cells
from service.store import Draft

_EDITED = Notice(
    "edited_document",
    "The tree was changed after training, so its metrics and pruning path may no longer hold.",
)


def prune(served: Served, request: dict[str, Any], limits: Limits) -> Draft:
    document, model = served.model.document, served.model.model
    validation = None
    warnings: tuple[Notice, ...] = ()
    if "validation" in request:
        options, reading = take_reading_options(request), document.reading
        cells = read_cells(request["validation"], options, limits, reading, "validation")
        # An inner node may become a leaf, so its formula's features are needed too.
        used = sorted({*model.used_features, *model.tree.formulas.feature.tolist()})
        validation, warnings = validation_sample(
            cells, model.features, model.target, reading, document.roles["weight"], limits, used
        )
    pruned, report = prune_further(
        document.trained,
        alpha=request.get("alpha"),
        max_leaves=request.get("max_leaves"),
        validation=validation,
    )
    report = replace(report, warnings=warnings + report.warnings)
    document = replace(document, model=pruned, report=report)
    return draft(document, request, pruned_from=served.version)


def import_document(value: Any, notes: dict[str, Any]) -> Draft:
    """The document is written anew, so that nothing unchecked is ever stored."""
    document = from_json(value)
    warnings = document.report.warnings
    if value.get("digest", document.digest) != document.digest and _EDITED not in warnings:
        document = replace(document, report=replace(document.report, warnings=(*warnings, _EDITED)))
    return draft(document, notes)
