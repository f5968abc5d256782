from contextlib import ExitStack
from dataclasses import replace

import pytest

from service.settings import Settings
from service.store import Store
from tests.servers import Postgres, Server, postgres_programs


@pytest.fixture
def settings(tmp_path):
    return Settings(store=str(tmp_path / "store"), log_level="warning")


@pytest.fixture
def store(settings):
    """The store behind `client`."""
    with Store(settings.store) as opened:
        yield opened


@pytest.fixture
def make_client(settings, tmp_path_factory):
    """Test clients with settings of their own. Unless told otherwise, they share one store."""
    from service.app import create_app
    from service.context import Context

    def make(**changes):
        context = Context(replace(settings, **changes), tmp_path_factory.mktemp("scratch"))
        context.start()
        stack.callback(context.stop)
        return create_app(context).test_client()

    with ExitStack() as stack:
        yield make


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def app(client):
    return client.application


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Real gunicorn with two workers, shared by the tests of one file."""
    with Server(tmp_path_factory.mktemp("store")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    if postgres_programs() is None:
        pytest.skip("PostgreSQL is not installed.")
    with Postgres() as running:
        yield running


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()
