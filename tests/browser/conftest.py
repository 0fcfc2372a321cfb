import pytest

from tests.browser.harness import Visitor, chromium, serve


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server():
    with serve(GNNVIZ_DATA="") as server:
        yield server


@pytest.fixture
def visitor(browser, server):
    yield (visitor := Visitor(browser, server))
    visitor.page.close()
    assert not visitor.faults
    assert "Traceback" not in server.log
