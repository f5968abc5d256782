import pytest

from service.exports import DIALECTS
from tests.servers import postgres_programs
from tests.service.exports.runners import Database, Runtime


@pytest.fixture(scope="package", params=DIALECTS)
def database(request):
    return _open(request, request.param)


@pytest.fixture(scope="package", params=[*DIALECTS, "onnx"])
def runner(request):
    return _open(request, request.param)


@pytest.fixture(scope="package")
def runners(request):
    """All that are installed, for tests whose training should not be repeated for each."""
    names = [name for name in DIALECTS if name != "postgresql" or postgres_programs()]
    return [_open(request, name) for name in (*names, "onnx")]


def _open(request, name):
    if name == "onnx":
        return Runtime()
    url = request.getfixturevalue("postgres").new_database() if name == "postgresql" else None
    database = Database(name, url)
    request.addfinalizer(database.connection.close)
    return database
