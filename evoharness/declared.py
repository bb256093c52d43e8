"""The base of every record that is read from a user's file or settings."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from evoharness.errors import UsageError

M = TypeVar("M", bound=BaseModel)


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
            faults.append(f"{key}: {reason}" if key else reason)
        raise UsageError((origin and f"{origin}: ") + "; ".join(faults)) from None
