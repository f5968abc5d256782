"""From bytes to what `core` works on.

    a file or JSON -> Cells (`formats`) -> a Table to train on (`training`)
                                        -> a model's inputs (`encoder`, `samples`)

Names are imported on first use, so that reading the settings does not load numpy and pyarrow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from service.readers.errors import TooLargeError, UnreadableError, UnsupportedFormatError
from service.readers.limits import Limits

if TYPE_CHECKING:
    from service.readers.cells import Cells
    from service.readers.encoder import Encoded, Encoder
    from service.readers.formats import read_cells, read_file
    from service.readers.json_tables import cells_from_arrays, parse_json
    from service.readers.names import kept_columns
    from service.readers.previews import Preview, preview
    from service.readers.roles import Roles
    from service.readers.samples import EncodedSample, encode_sample
    from service.readers.training import TrainingTable, training_table
    from service.readers.unpacking import gunzip

__all__ = [
    "Cells",
    "Encoded",
    "EncodedSample",
    "Encoder",
    "Limits",
    "Preview",
    "Roles",
    "TooLargeError",
    "TrainingTable",
    "UnreadableError",
    "UnsupportedFormatError",
    "cells_from_arrays",
    "encode_sample",
    "gunzip",
    "kept_columns",
    "parse_json",
    "preview",
    "read_cells",
    "read_file",
    "training_table",
]

_MODULES = (
    "unpacking",
    "formats",
    "json_tables",
    "encoder",
    "samples",
    "training",
    "previews",
    "names",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module in _MODULES if name in __all__ else ():
            if found := vars(import_module(f"{__name__}.{module}")).get(name):
                globals()[name] = found
                return found
        raise AttributeError(name)
