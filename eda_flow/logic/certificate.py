"""A certificate: a chain of circuits from one design to another, with hints for each step's proof.

Nothing in it is trusted. A wrong circuit or hint only makes a step fail.
"""

import base64
import binascii
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from evoharness.eda_flow.logic.aig import FrozenAig

_MAX_STEP_BYTES = 100_000_000


class Part(NamedTuple):
    """A signal of the later design, `shift` cycles on, with its weight in a sum."""

    signal: int | str
    """A literal of its circuit, or the name of a register of its source."""
    weight: int = 1
    shift: int = 0


class Relation(NamedTuple):
    """Registers of the earlier design, from the lowest bit, hold the sum of the parts."""

    registers: tuple[int | str, ...]
    """By index, or by name if that design is a source."""
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Step:
    """Leads to `circuit`, or to `source`. With neither, it leads to the design that is checked."""

    relations: list[Relation] | None = None
    """None leaves them for the gate to guess."""
    circuit: FrozenAig | None = None
    source: str = ""


@dataclass(frozen=True)
class Link:
    move: str
    latency: dict[str, int]
    """Added by this step and those before it."""
    step: str
    """A `Step` as JSON, compressed with zlib and encoded in Base64."""

    @staticmethod
    def of(move: str, latency: Mapping[str, int], step: Step) -> "Link":
        packed = base64.b64encode(zlib.compress(_STEP.dump_json(step), 1))
        return Link(move, dict(latency), packed.decode())

    def unpack(self) -> Step:
        """Raises `ValueError` if it is damaged."""
        try:
            text = zlib.decompressobj().decompress(base64.b64decode(self.step), _MAX_STEP_BYTES)
        except (zlib.error, binascii.Error) as error:
            raise ValueError(error) from error
        return _STEP.validate_json(text)


@dataclass(frozen=True)
class _File:
    format: Literal[1]
    steps: list[Link] = field(default_factory=list)


def write_certificate(links: Sequence[Link]) -> str:
    return _FILE.dump_json(_File(1, list(links)), indent=1).decode() + "\n"


def read_certificate(text: str) -> list[Link]:
    """Raises `ValueError` if it is damaged."""
    return _FILE.validate_json(text).steps if text else []


_STEP, _FILE = TypeAdapter(Step), TypeAdapter(_File)
