"""Versions, aliases and jobs in SQLite or PostgreSQL. A document is only bytes here."""

from service.store.cache import Loaded, ModelCache
from service.store.registry import Store
from service.store.versions import Draft, Retry

__all__ = ["Draft", "Loaded", "ModelCache", "Retry", "Store"]
