import os

import pytest

from tests.models.scripted_server import KEY


@pytest.fixture(autouse=True)
def only_the_scripted_key(request, monkeypatch):
    """Hide the user's own key and proxies, and point the SDK's default at loopback."""
    if request.node.name == "test_the_real_api_takes_our_requests":
        return
    for name in list(os.environ):
        if name.startswith("ANTHROPIC_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:0")
