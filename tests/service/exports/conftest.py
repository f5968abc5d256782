import pytest

from service.exports import DIALECTS
from tests.service.exports.runners import Database, Runtime


@pytest.fixture(scope="package", params=DIALECTS)
def database(request):
    yield from _connected(request)


@pytest.fixture(scope="package", params=[*DIALECTS, "onnx"])
def runner(request):
    yield from [Runtime()] if request.param == "onnx" else _connected(request)


def _connected(request):
    url = None
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
    database = Database(request.param, url)
    yield database
    database.connection.close()
