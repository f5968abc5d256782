import pytest

from service.store import Store


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "store")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def store(location):
    with Store(location) as opened:
        yield opened


@pytest.fixture
def replica(location):
    """The same store, as another process sees it."""
    with Store(location) as opened:
        yield opened
