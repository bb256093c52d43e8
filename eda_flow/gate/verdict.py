"""What the gate says about a design."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Proof = Literal["simulated", "proved"]


@dataclass(frozen=True)
class Verdict:
    accepted: bool
    stage: str
    """The check that refused the design, or the last one that it passed."""
    reason: str
    """For a refusal, what to fix."""
    latency: dict[str, int] = field(default_factory=dict)
    proof: Proof = "simulated"
    warnings: tuple[str, ...] = ()
    screened: str = ""
    """After an accepted source check, the only form of the source that other tools may read."""


class Refusal(Exception):
    """Raised inside the gate at a design's first fault. The message says what to fix."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage
