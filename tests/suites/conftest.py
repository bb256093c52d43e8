import pytest

from tests.models.scripted_server import KEY


@pytest.fixture(autouse=True)
def scripted_key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
