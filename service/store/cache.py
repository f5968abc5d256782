"""Loaded models, within a memory bound.

A version never changes, so it is loaded once. Only which number a request means must be fresh.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from service.errors import NotFoundError, UnavailableError
from service.store.registry import Store
from service.store.versions import Reference

Model = TypeVar("Model")

# What a loaded model takes, as measured on trees of every size.
BYTES_PER_MODEL = 16_000
BYTES_PER_DOCUMENT_BYTE = 3

REMEMBERED_REFERENCES = 10_000
PROBE_SECONDS = 0.25
"""A store that has not answered by then is taken to be still away."""


class Loaded(NamedTuple, Generic[Model]):
    name: str
    version: int
    model: Model


class Resolver:
    """Says which number a reference means, asking the store only if it may have changed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._may_have_changed = store.database.backend.may_have_changed
        self._epoch = object()
        self._answers: dict[tuple[str, Reference], tuple[int, object]] = {}
        self._away = False
        self._probing, self._probe_deadline = threading.Lock(), 0.0

    def resolve(self, name: str, reference: Reference) -> int:
        if self._may_have_changed():
            self._epoch = object()
        epoch = self._epoch
        known = self._answers.get((name, reference))
        if known is None:
            return self._ask(name, reference, epoch)
        if known[1] is epoch:
            return known[0]
        # While the store is away its last answer stands, and one request at a time waits for it.
        # The others wait just long enough to learn that it is back.
        with suppress(UnavailableError):
            if not self._away:
                return self._ask(name, reference, epoch)
            if self._probing.acquire(timeout=max(0, self._probe_deadline - time.monotonic())):
                try:
                    self._probe_deadline = time.monotonic() + PROBE_SECONDS
                    return self._ask(name, reference, epoch)
                finally:
                    self._probing.release()
        return known[0]

    def _ask(self, name: str, reference: Reference, epoch: object) -> int:
        try:
            number = self._store.resolve(name, reference)
        except UnavailableError:
            self._away = True
            raise
        except NotFoundError:
            self._away = False
            self._answers.pop((name, reference), None)
            raise
        if len(self._answers) >= REMEMBERED_REFERENCES:
            self._answers = {}
        self._away = False
        self._answers[name, reference] = number, epoch
        return number


class ModelCache(Generic[Model]):
    """Drops the least recently used models first, and always keeps the last one."""

    def __init__(self, store: Store, load: Callable[[bytes], Model], max_bytes: int) -> None:
        self._store, self._load, self._max_bytes = store, load, max_bytes
        self._resolve = Resolver(store).resolve
        self._entries: OrderedDict[tuple[str, int], tuple[Loaded[Model], int]] = OrderedDict()
        self._bytes = 0
        self._changing = threading.Lock()
        # Requests for one model wait for a single load, and seldom for another model's.
        self._loading = [threading.Lock() for _ in range(16)]

    def get(self, name: str, version: Reference = None) -> Loaded[Model]:
        key = name, self._resolve(name, version)
        try:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        except KeyError:
            with self._loading[hash(key) % len(self._loading)]:
                entry = self._entries.get(key)
                return entry[0] if entry else self._add(key)

    def _add(self, key: tuple[str, int]) -> Loaded[Model]:
        document = self._store.document(*key)
        loaded = Loaded(*key, self._load(document))
        size = BYTES_PER_MODEL + BYTES_PER_DOCUMENT_BYTE * len(document)
        with self._changing:
            self._bytes += size
            while self._entries and self._bytes > self._max_bytes:
                self._bytes -= self._entries.popitem(last=False)[1][1]
            self._entries[key] = loaded, size
        return loaded
