"""Whatever the bytes, the readers give a table or an InputError. FUZZ_ROUNDS sets how many."""

import os
import random
from contextlib import suppress
from datetime import date

import pytest

from core.problems import InputError
from service.readers import Limits, Roles, encode_sample, kept_columns, preview, training_table
from service.replies import arrow_bytes, csv_bytes, prediction_table
from tests.service.readers.helpers import WRITERS, Served, cells_of, csv_of

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "15"))
LIMITS = Limits(max_bytes=1 << 24, max_cells=1 << 20)
TABLE = {
    "n": [1.5, 2.5, None, 1.5, 1.5],
    "c": ["Köln", "Köln", "Köln", "a b", "Köln"],
    "d": [date(2024, 1, 1)] * 4 + [date(2024, 1, 31)],
    "y": list("abcde"),
}
PIECES = [
    *"\n\r\t\0 ,;|\"'\\.-+%$€()/:#{}[]e0129T٣²\ufeff\x1f\x85\u2028",
    *["NA", "nan", "inf", "null", "true", "1e999", "9" * 30, "31/12/", "Jan ", "12:00", "y", "n"],
]
OPTIONS = [
    *[{}] * 6,
    *({"header": header} for header in (False, True)),
    *({"delimiter": delimiter} for delimiter in ("space", ";")),
    {"decimal": ","},
    {"encoding": "utf-16"},
    {"date_format": "%d/%m/%Y"},
    {"missing_values": {"n": [1.5, "x"]}},
]


def damaged(body, rng):
    body = bytearray(body)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(body) + 1)
        piece = rng.choice([rng.randbytes(1), rng.choice(PIECES).encode(), b""])
        body[at : at + rng.choice([0, len(piece), len(piece), rng.randrange(8)])] = piece
    return bytes(body)


def odd_cells(rng):
    def cell(usual):
        odd = "".join(rng.choices(PIECES, k=rng.randrange(4)))
        return rng.choice([odd, odd, f"{usual}{odd}", usual, None])

    name = rng.choice(list(TABLE))
    return TABLE | {name: [cell(str(usual)) for usual in TABLE[name]]}


def use_in_every_way(body, served, rng):
    options, model = rng.choice(OPTIONS), served.model
    with suppress(InputError):
        cells = cells_of(body, None, LIMITS, **options)
        preview(cells)
        roles = Roles("y", categorical=rng.choice([[], ["n"], ["d"]]))
        training_table(cells, roles, LIMITS, rng.choice([None, "classification"]))
    with suppress(InputError):
        cells = cells_of(body, served.reading, LIMITS, **options)
        predictions = model.predict(served.encoder.table(cells).inputs)
        assert len(predictions.values) == cells.rows
        reply = prediction_table(model, predictions, kept_columns(cells, list(TABLE)), True)
        csv_bytes(reply), arrow_bytes(reply)
        encode_sample(cells, model.features, model.target, served.reading)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WRITERS)
def test_damaged_files_and_odd_cells(name):
    rng, served, whole = random.Random(name), Served(csv_of(TABLE)), WRITERS[name](TABLE)
    for _ in range(ROUNDS):
        use_in_every_way(damaged(whole, rng), served, rng)
        if name != "xlsx":  # openpyxl refuses to write control characters.
            use_in_every_way(WRITERS[name](odd_cells(rng)), served, rng)
