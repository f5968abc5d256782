"""The Open Inference Protocol's tensors, in JSON or in Triton's binary form, as flat values."""

import math
from itertools import chain
from typing import Any, TypeAlias

import jiter
import numpy as np
from numpy.typing import NDArray

from core.problems import InputError
from schemas.inference import NUMPY_TYPES

Values: TypeAlias = NDArray[Any] | list[Any]


def decode_inputs(tensors: list[dict[str, Any]], binary: memoryview) -> list[Values]:
    """Each tensor's values, row by row. `binary` is what follows the JSON in the body."""
    sizes = [(tensor.get("parameters") or {}).get("binary_data_size") for tensor in tensors]
    if (stated := sum(filter(None, sizes))) != len(binary):
        raise InputError(
            f"The inputs' `binary_data_size` add up to {stated:,}, but {len(binary):,} bytes "
            "follow the JSON. Check Inference-Header-Content-Length."
        )
    decoded = []
    for tensor, size in zip(tensors, sizes, strict=True):
        try:
            decoded.append(_decode(tensor, None if size is None else binary[:size]))
        except ValueError as error:
            raise InputError(f"Input `{tensor['name']}` cannot be read: {error}.") from None
        binary = binary[size or 0 :]
    return decoded


def encode_binary(values: Values, datatype: str) -> bytes:
    if datatype != "BYTES":
        return np.asarray(values, NUMPY_TYPES[datatype]).tobytes()
    texts = {text: text.encode() for text in set(values)}
    framed = {text: len(raw).to_bytes(4, "little") + raw for text, raw in texts.items()}
    return b"".join(map(framed.__getitem__, values))


def _decode(tensor: dict[str, Any], raw: memoryview | None) -> Values:
    shape, datatype = tensor["shape"], tensor["datatype"]
    values: Values
    if raw is None:
        values = _flatten(tensor.get("data"), shape)
    elif datatype == "BYTES":
        values = _split_texts(raw, math.prod(shape))
    else:
        values = np.frombuffer(raw, NUMPY_TYPES[datatype])
        values = values != 0 if datatype == "BOOL" else values
    if len(values) != math.prod(shape):
        raise ValueError(f"its shape is {shape}, but it has {len(values):,} values")
    if datatype != "BYTES":
        return values
    if (tensor.get("parameters") or {}).get("content_type") == "pd_json":
        return [jiter.from_json(v.encode()) if isinstance(v, str) else v for v in values]
    return [None if value == "" else value for value in values]  # Binary text has no other null.


def _flatten(data: Any, shape: list[int]) -> list[Any]:
    if not isinstance(data, list):
        raise ValueError("it needs a list as `data`, or the parameter `binary_data_size`")
    if not data or not isinstance(data[0], list):
        return data
    if any(type(row) is not list or [len(row)] != shape[1:] for row in data):
        raise ValueError(f"its rows do not all fit its shape, {shape}")
    return list(chain.from_iterable(data))


def _split_texts(raw: memoryview, count: int) -> list[str]:
    texts: list[str] = []
    start, whole = 0, bytes(raw)
    while start < len(whole) and len(texts) < count:
        end = start + 4 + int.from_bytes(whole[start : start + 4], "little")
        texts.append(whole[start + 4 : end].decode())
        start = end
    if start != len(whole):
        raise ValueError("its shape and the lengths of its texts do not fit its size")
    return texts
