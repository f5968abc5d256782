"""Between a stored version and a model that is ready to answer."""

from typing import Any, NamedTuple, TypeAlias

from core.model import Model
from schemas.document import Document, dump, load, summarise
from service.readers import Encoder
from service.store import Draft, Loaded


class StoredModel(NamedTuple):
    document: Document
    encoder: Encoder

    @property
    def model(self) -> Model:
        return self.document.model


Served: TypeAlias = Loaded[StoredModel]


def load_model(raw: bytes) -> StoredModel:
    document = load(raw)
    return StoredModel(document, Encoder(document.model, document.reading))


def draft(document: Document, options: dict[str, Any], **more: Any) -> Draft:
    """A version to publish, with the `description` and `tags` of the request's options."""
    notes = {"description": options.get("description"), "tags": options.get("tags") or {}}
    return Draft(dump(document), summarise(document) | notes | more)
