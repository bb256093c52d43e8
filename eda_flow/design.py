"""A design: RTL with its contract, as read from a folder with a `design.yaml`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evoharness.errors import UsageError

BUNDLED = Path(__file__).parent.parent / "rtl"

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_$]*$")]
Latency = Mapping[str, int]
"""Cycles added to each group of inputs, by the group's name."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Reset(_Frozen):
    name: Identifier
    active_low: bool
    asynchronous: bool
    settle_cycles: int = Field(0, ge=0)
    """Outputs are compared from this many cycles after the release."""


class InputGroup(_Frozen):
    """Inputs that are delayed together."""

    max: int = Field(ge=0)
    inputs: tuple[Identifier, ...] = ()
    """Empty in exactly one group, the main one, which takes every other input."""
    max_over: dict[str, int] = {}
    """By how many cycles this group's latency may exceed another's."""


class Design(_Frozen):
    """A candidate must show on every cycle what the baseline would with its inputs delayed.

    Each group of inputs is delayed by one constant. The baseline's reset is released as late as
    the main group, so with one group the candidate gives the baseline's output sequence, later.
    """

    name: str
    top: Identifier
    baseline: str
    """Self-contained source text; `design.yaml` names its file."""
    parameters: dict[Identifier, int] = {}
    clock: Identifier | None
    reset: Reset | None = None
    latency: dict[str, InputGroup] = {"inputs": InputGroup(max=0)}
    target_mhz: float = Field(1000.0, gt=0)
    description: str = ""
    starts: dict[str, str] = {}
    """Source texts of other correct designs that a task may start from, by name."""

    def allows(self, latency: Latency) -> bool:
        return all(
            0 <= latency[name] <= group.max
            and all(latency[name] - latency[other] <= n for other, n in group.max_over.items())
            for name, group in self.latency.items()
        )


def read_source(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def load_design(name_or_folder: str | Path) -> Design:
    """Load a bundled design by name, or a user's by its folder."""
    folder = Path(name_or_folder)
    if not (folder / "design.yaml").is_file():
        folder = BUNDLED / name_or_folder
    try:
        fields = yaml.safe_load((folder / "design.yaml").read_bytes())
        fields["baseline"] = read_source(folder / fields["baseline"])
        fields["starts"] = {k: read_source(folder / v) for k, v in fields.get("starts", {}).items()}
        return Design(**{"name": folder.resolve().name, **fields})
    except (OSError, yaml.YAMLError, ValidationError) as error:
        raise UsageError(f"Cannot load the design {name_or_folder}: {error}") from error
