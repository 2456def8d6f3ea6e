import os
import signal

import pytest

from tests.support import lakes

SERVICE_VARIABLES = ("_API_KEY", "_API_BASE", "_TOKEN", "SEARXNG_URL", "RAGFLOW_URL", "_PROXY")


def pytest_configure():
    """A job started in the background ignores Ctrl-C, and so would the processes that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Downloading the reader is the one reason to leave loopback."""
    for item in items:
        if item.get_closest_marker("reader"):
            item.add_marker(pytest.mark.enable_socket)


@pytest.fixture(autouse=True)
def own_folder(request, tmp_path, monkeypatch):
    """A test sees none of the developer's settings or keys, and the reader only if it is marked as needing it."""
    reader = request.node.get_closest_marker("reader")
    for name in list(os.environ):
        ours = name.startswith("SEARCHOS_") and not request.node.get_closest_marker("llm")
        if ours or (name.upper().endswith(SERVICE_VARIABLES) and not (reader and name.upper().endswith("_PROXY"))):
            monkeypatch.delenv(name)
    if not reader:
        monkeypatch.setenv("SEARCHOS_READER", str(tmp_path / "no-reader"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def site():
    with lakes.site() as server:
        yield server
