import csv
import io

import pyarrow as pa
import pytest

from core.problems import InputError
from service.readers import kept_columns
from service.replies import arrow_bytes, csv_bytes, prediction_table
from tests.service.readers.helpers import Served, cells_of


def reply_to(source, keep, training="x,y\n1,=a\n9,-\n"):
    served = Served(training)
    cells = cells_of(source, served.reading)
    predictions = served.model.predict(served.encoder.table(cells).inputs)
    return prediction_table(served.model, predictions, kept_columns(cells, keep), True)


def rows_in(body):
    return list(csv.reader(io.StringIO(body.decode(), newline="")))


def test_csv_has_the_kept_cells_as_they_came_then_the_answers():
    assert csv_bytes(reply_to("id,x\n007,1.0\nNA,9\n,9\n", ["ID", "x"])).decode().splitlines() == [
        "id,x,prediction,leaf,probability_-,probability_=a",
        "007,1.0,'=a,1,0,1",
        "NA,9,-,2,1,0",
        ",9,-,2,1,0",
    ]


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "-1+cmd|x", '=A1&","']
)
def test_a_formula_stays_text_in_a_cell_and_in_the_header(text):
    assert rows_in(csv_bytes(pa.table({text: [text]}))) == [["'" + text]] * 2


@pytest.mark.parametrize(
    "text", ["-1.5", "+3", "-1e-5", "-1,5", "-5%", "-", "+", "=", "a=b", 'a "b",\nc', "a;=1", "é"]
)
def test_nothing_else_is_changed(text):
    assert rows_in(csv_bytes(pa.table({"a": [text], "b": [-0.1]})))[1] == [text, "-0.1"]


def test_numbers_survive_csv_bit_for_bit():
    values = [0.1 + 0.2, 1e-300, -1 / 3, 1e22]
    assert [float(cell) for (cell,) in rows_in(csv_bytes(pa.table({"a": values})))[1:]] == values


def test_arrow_keeps_the_types_of_labels_and_kept_columns():
    rows = [{"id": 2**60 + 1, "x": 1}, {"id": None, "x": 9}]
    reply = pa.ipc.open_stream(arrow_bytes(reply_to(rows, ["id"], "x,y\n1,true\n9,false\n")))
    assert reply.read_all().to_pydict() == {
        "id": [2**60 + 1, None],
        "prediction": [True, False],
        "leaf": [1, 2],
        "probability_false": [0, 1],
        "probability_true": [1, 0],
    }


def test_no_rows_give_a_header():
    assert csv_bytes(reply_to([], ["id"])) == b"id,prediction,leaf,probability_-,probability_=a\n"


@pytest.mark.parametrize(("keep", "message"), [("leaf", "of its own"), ("lead", "mean 'leaf'")])
def test_a_column_that_cannot_be_kept_is_refused(keep, message):
    with pytest.raises(InputError, match=message):
        reply_to("x,leaf\n1,2\n", [keep])
