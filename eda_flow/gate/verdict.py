"""What the gate says about a design."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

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

    def warned(self, *warnings: str) -> Self:
        """With these after the warnings that it has."""
        return replace(self, warnings=tuple(dict.fromkeys([*self.warnings, *warnings])))
