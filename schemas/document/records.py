"""Checking many JSON objects one key at a time, which is far quicker than one object at a time."""

import sys
from collections.abc import Callable, Collection, Mapping
from itertools import chain
from typing import Any

import numpy as np

from core.arrays import Flags, Floats, Ints, Longs
from core.tree import starts
from schemas.base import InvalidFieldsError


class Items:
    """JSON values, and where in the document each stands. Any check may raise InputError."""

    def __init__(self, values: list[Any], path: Callable[[int], str]) -> None:
        self.values = values
        self.path = path

    def __len__(self) -> int:
        return len(self.values)

    def require(self, right: Flags | list[bool], message: str) -> None:
        if not np.all(right):
            raise InvalidFieldsError({self.path(int(np.argmin(right))): [message]})

    def require_type(self, types: Collection[type], message: str) -> None:
        if not set(map(type, self.values)).issubset(types):
            self.require([type(value) in types for value in self.values], message)

    def require_keys(self, *keys: str) -> None:
        """They are objects, with no key but these."""
        self.require_type([dict], "Must be an object.")
        if unknown := set().union(*self.values).difference(keys):
            message = (
                f"`{min(unknown)[:100]}` does not belong here; the keys are {', '.join(keys)}."
            )
            self.require([min(unknown) not in value for value in self.values], message)

    def __getitem__(self, key: str) -> "Items":
        """Each object's value for the key, or None."""
        values = [value.get(key) for value in self.values]
        return Items(values, lambda index: f"{self.path(index)}.{key}")

    def has(self, key: str) -> Flags:
        return np.array([key in value for value in self.values], np.bool_)

    def where(self, chosen: Flags) -> "Items":
        kept = np.flatnonzero(chosen).tolist()
        return Items([self.values[index] for index in kept], lambda index: self.path(kept[index]))

    def flatten(self) -> tuple["Items", Longs]:
        """The items of all these lists, and the length of each list."""
        self.require_type([list], "Must be a list.")
        lengths = np.fromiter(map(len, self.values), np.int64, len(self))

        def path(index: int) -> str:
            start = starts(lengths)
            owner = int(np.searchsorted(start, index, "right")) - 1
            return f"{self.path(owner)}[{index - start[owner]}]"

        return Items(list(chain.from_iterable(self.values)), path), lengths

    def numbers(self) -> Floats:
        self.require_type([int, float], "Must be a number.")
        try:
            numbers = np.array(self.values, np.float64)
        except OverflowError:
            numbers = np.array([0 if abs(x) < sys.float_info.max else np.inf for x in self.values])
        self.require(np.isfinite(numbers), "Must be a finite number.")
        return numbers

    def look_up(self, known: Mapping[Any, int], message: str) -> Ints:
        self.require_type([str, int, bool], message)
        self.require(list(map(known.__contains__, self.values)), message)
        return np.fromiter(map(known.__getitem__, self.values), np.int32, len(self))
