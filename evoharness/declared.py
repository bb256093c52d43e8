"""Checks what is read from `conf/`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from evoharness.errors import UsageError

M = TypeVar("M", bound=BaseModel)


class Declared(BaseModel):
    """Immutable, and a mistyped key is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def parse(model: type[M], values: Mapping[str, Any], section: str = "") -> M:
    """Validate one section of the configuration, naming the first key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part) for part in (section, *fault["loc"]) if part != "")
        raise UsageError(f"{key}: {fault['msg']}") from None
