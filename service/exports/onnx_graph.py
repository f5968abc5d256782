"""Writing an ONNX graph as ordinary calls."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

Value: TypeAlias = str
"""The name of a tensor in the graph."""
Operand: TypeAlias = Value | int | float | list[int] | NDArray[Any]

ML_DOMAIN = "ai.onnx.ml"
DOUBLE, INT64, BOOL, STRING = (
    TensorProto.DOUBLE,
    TensorProto.INT64,
    TensorProto.BOOL,
    TensorProto.STRING,
)


class Graph:
    """`graph("Add", x, 1)` adds a node and names its result. Whole numbers are always int64."""

    def __init__(self, names: Iterator[str]) -> None:
        self._names = names
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> Value:
        result = attributes.pop("result", None) or next(self._names)
        inputs = list(map(self._value, operands))
        self._nodes.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def _value(self, operand: Operand) -> Value:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        array = array.astype(np.int64) if array.dtype.kind == "i" else array
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return str(self._constants[-1].name)

    def filled(self, shape: Operand, value: int | float) -> Value:
        return self("Expand", value, shape)

    def count_up(self, size: Value) -> Value:
        """0, 1, ... below the one number in `size`."""
        return self("Range", 0, self("Squeeze", size), 1)

    def any(self, flags: Value) -> Value:
        return self("Greater", self("ReduceSum", self("Cast", flags, to=INT64), keepdims=0), 0)

    def loop(
        self,
        most: int,
        state: Sequence[tuple[Value, int]],
        body: Callable[..., tuple[Value | None, Sequence[Value]]],
    ) -> list[Value]:
        """Repeat `body(turn, *state)`, which gives whether to go on (or None) and the new state."""
        outer, self._nodes = self._nodes, []
        types = [INT64, BOOL, *(kind for _, kind in state)]
        turn, going, *carried = (next(self._names) for _ in types)
        again, changed = body(turn, *carried)
        results = [self("Identity", value) for value in (again or going, *changed)]
        inner = helper.make_graph(
            self._nodes,
            "loop",
            _described([turn, going, *carried], types, scalars=2),
            _described(results, types[1:], scalars=1),
        )
        self._nodes = outer
        inputs = [self._value(most), self._value(np.array(True)), *(value for value, _ in state)]
        finals = [next(self._names) for _ in state]
        self._nodes.append(helper.make_node("Loop", inputs, finals, body=inner))
        return finals

    def finish(self, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]) -> GraphProto:
        return helper.make_graph(self._nodes, "tree", inputs, outputs, self._constants)


def _described(names: list[Value], types: list[int], scalars: int) -> list[ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, kind, [] if place < scalars else None)
        for place, (name, kind) in enumerate(zip(names, types, strict=True))
    ]
