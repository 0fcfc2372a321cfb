import os
from pathlib import Path
from unittest.mock import patch

import pytest

import gnnviz

SHARED = Path(__file__).parents[2] / "shared" / "data"


def pytest_make_parametrize_id(val, argname):
    """Parallel workers must name each test alike, and packed bytes hold the time at which they were packed."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    """Tests reach loopback only, whatever is or is not in the cache."""
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("GNNVIZ_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session", autouse=True)
def no_search_for_components():
    """Each AppTest would read every installed package's metadata, which takes longer than most pages do."""
    manager = "streamlit.components.v2.component_manager.BidiComponentManager"
    with patch(f"{manager}.discover_and_register_components"):
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data sets are not at ../shared/data")
    os.environ["GNNVIZ_DATA"] = str(SHARED / "benchmarks")
    return SHARED


@pytest.fixture
def cora(shared):
    return gnnviz.load("cora")


@pytest.fixture
def karate():
    return gnnviz.load("karate")
