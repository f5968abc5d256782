"""The Open Inference Protocol, on top of `predict`."""

import math
from typing import Any

import jiter
import numpy as np

from core.model import Model
from core.problems import InputError
from schemas.base import suggestion
from schemas.reading import NO_OPTIONS
from service.operations.loading import Served
from service.operations.prediction import Answer, Question, predict, predicted_values
from service.readers import Limits, TooLargeError, cells_from_arrays
from service.tensors import Values, decode_inputs, encode_binary

_LABEL_TYPES = {str: "BYTES", int: "INT64", bool: "BOOL"}


def describe_inputs(model: Model) -> list[dict[str, Any]]:
    return [
        {"name": f.name, "datatype": "FP64" if f.kind == "numeric" else "BYTES", "shape": [-1, 1]}
        for f in model.features
    ]


def describe_outputs(model: Model, rows: int = -1) -> list[dict[str, Any]]:
    classes = model.target.classes
    datatype = _LABEL_TYPES[type(classes[0])] if classes else "FP64"
    outputs: list[dict[str, Any]] = [{"name": "prediction", "datatype": datatype, "shape": [rows]}]
    if classes:
        order = {"classes": jiter.to_json(classes).decode()}
        shape = [rows, len(classes)]
        outputs.append(
            {"name": "probabilities", "datatype": "FP64", "shape": shape, "parameters": order}
        )
    return [*outputs, {"name": "leaf", "datatype": "INT32", "shape": [rows]}]


def infer(served: Served, request: dict[str, Any], binary: memoryview, limits: Limits) -> Answer:
    tensors = request["inputs"]
    if sum(math.prod(tensor["shape"]) for tensor in tensors) > limits.max_cells:
        raise TooLargeError(f"The inputs have over {limits.max_cells:,} values. Send fewer rows.")
    columns = _columns(served.model.model, tensors, decode_inputs(tensors, binary))
    strict = (request.get("parameters") or {}).get("strict", False)
    question = Question(served.name, None, False, False, (), strict, NO_OPTIONS)
    if tensors[0]["shape"][0] == 1:
        row = {name: _plain(values)[0] for name, values in columns.items()}
        return predict(served, question, row, None, limits)
    return predict(served, question, None, cells_from_arrays(columns, limits), limits)


def reply(answer: Answer, request: dict[str, Any]) -> tuple[dict[str, Any], list[bytes]]:
    """The JSON, and the binary tensors that follow it."""
    model, predictions = answer.served.model.model, answer.predictions
    offered = {output["name"]: output for output in describe_outputs(model, len(predictions.nodes))}
    values: dict[str, Values] = {
        "prediction": predicted_values(model, predictions)
        if model.target.classes
        else predictions.values,
        "probabilities": predictions.outputs.ravel(),
        "leaf": predictions.nodes,
    }
    all_binary = (request.get("parameters") or {}).get("binary_data_output", False)
    asked = {output["name"]: output.get("parameters") for output in request.get("outputs") or ()}
    outputs, binary = [], []
    for name in asked or offered:
        if name not in offered:
            raise InputError(f"There is no output `{name}`. {suggestion(name, offered)}")
        output = offered[name]
        if (asked.get(name) or {}).get("binary_data", all_binary):
            binary.append(encode_binary(values[name], output["datatype"]))
            output.setdefault("parameters", {})["binary_data_size"] = len(binary[-1])
        else:
            output["data"] = _plain(values[name])
        outputs.append(output)
    head: dict[str, Any] = {
        "model_name": answer.served.name,
        "model_version": str(answer.served.version),
    }
    if request.get("id") is not None:
        head["id"] = request["id"]
    if warnings := answer.encoded.warnings:
        head["parameters"] = {"warnings": " ".join(notice.message for notice in warnings)}
    return head | {"outputs": outputs}, binary


def _columns(
    model: Model, tensors: list[dict[str, Any]], values: list[Values]
) -> dict[str, Values]:
    """One input for each column, or a single one that holds all features in their order."""
    names, width = [feature.name for feature in model.features], len(model.features)
    widths = {math.prod(tensor["shape"][1:]) for tensor in tensors}
    if len(tensors) == 1 and widths == {width} and width:
        return {name: values[0][index::width] for index, name in enumerate(names)}
    if widths != {1} or len(set(map(len, values))) > 1:
        raise InputError(
            "Send one input of shape [rows, 1] for each column, all with the same rows, or a "
            f"single one of shape [rows, {width}] with the features in the metadata's order."
        )
    columns = {tensor["name"]: column for tensor, column in zip(tensors, values, strict=True)}
    if len(columns) < len(tensors):
        raise InputError("Two inputs have the same name. Send each column once.")
    return columns


def _plain(values: Values) -> list[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values
