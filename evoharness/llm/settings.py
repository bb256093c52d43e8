"""How to reach the API. No key is ever a setting: the SDK reads it from the environment."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

from evoharness.declared import Declared


class GivenPrice(Declared):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ClientSettings(Declared):
    base_url: str | None = Field(default=None, pattern=r"^https?://[^/@\s]+(/\S*)?$")
    prices: dict[str, GivenPrice] = Field(default_factory=dict)
    retries: int = Field(default=4, ge=0)
    backoff_s: float = Field(default=1.0, ge=0)
    """The first wait between tries; each later one is twice as long."""
    deadline_s: float = Field(default=1200.0, gt=0)
    """For one reply."""
    replay: Path | None = None
    """An earlier run whose stored replies answer every request. Nothing is sent."""
