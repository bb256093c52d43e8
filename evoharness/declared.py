"""The base of every record that is read from a user's file or settings."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from evoharness.errors import UsageError

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")


def _listed(value: object) -> object:
    """`a, b` is left as it is, and refused: as one item it would match nothing."""
    is_word = isinstance(value, str) and re.fullmatch(r"[^\s,;]+", value)
    return [value] if is_word or type(value) is int else value


OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_listed)]
"""A list, whose brackets may be left out around a single word or number."""


class Declared(BaseModel):
    """Immutable, and a mistyped key is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def parse(model: type[M], values: Mapping[str, Any], section: str = "", origin: str = "") -> M:
    """Validate one section of the settings, or raise one message that names each key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(str(part) for part in (section, *fault["loc"]) if part != "")
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                reason = "there is no such field"
            elif fault["type"] == "tuple_type":
                reason = f"{fault['input']!r} must be a list, such as [a, b]"
            elif fault["type"] == "string_type" and isinstance(fault["input"], int | float):
                reason = f"this must be text, and was read as {fault['input']}; put it in quotes"
            faults.append(f"{key}: {reason}" if key else reason)
        raise UsageError((origin and f"{origin}: ") + "; ".join(faults)) from None
