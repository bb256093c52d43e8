import os

import pytest

from tests.models.scripted_server import KEY, ScriptedServer


@pytest.fixture(autouse=True)
def only_the_scripted_key(request, monkeypatch):
    """Hide the user's own keys and proxies, and point each SDK's default at loopback."""
    if request.node.name == "test_the_real_api_takes_our_requests":
        return
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for provider in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
        monkeypatch.setenv(f"{provider}_BASE_URL", "http://127.0.0.1:0")


@pytest.fixture(params=["claude", "openai"])
def provider(request, monkeypatch):
    """Makes a test one of the contract that both back ends must keep."""
    monkeypatch.setattr(ScriptedServer, "provider", request.param)
    return request.param
