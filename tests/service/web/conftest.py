import pytest

from tests.browser import CHROMIUM, chromium
from tests.servers import Server


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed.")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def site(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store"), workers=1) as server:
        yield server.url


@pytest.fixture
def complaints():
    """What the browser's console has said. A test that expects something takes it out."""
    said = []
    yield said
    assert said == []


@pytest.fixture
def page(browser, complaints):
    opened = browser.new_page(viewport={"width": 1440, "height": 900})
    opened.on("console", lambda message: complaints.append(message.text))
    opened.on("pageerror", lambda error: complaints.append(error.stack))
    yield opened
    opened.close()
