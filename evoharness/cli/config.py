"""Turns Hydra's overrides into checked, plain settings."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, cast

import hydra
import yaml
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import BaseModel, ConfigDict, Field

from evoharness.declared import Declared, parse
from evoharness.errors import UsageError

Section = dict[str, Any]

CONF = "evoharness.conf"
_NOT_ASCII_ITEM = re.compile(r"[^\[\],]*[^\x00-\x7f][^\[\],]*")


class ExecutorConfig(Declared):
    name: Literal["local", "dask"]
    address: str | None = None


class SignoffConfig(Declared):
    designs: int = Field(ge=0)
    flow: Section


class Config(BaseModel):
    """Stored with a run, and all that `resume` needs. Each part checks its own section."""

    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True)

    experiment: str | None
    seed: int = Field(ge=0)
    workers: int = Field(ge=1)
    cache_dir: str | None
    cache_gb: float = Field(gt=0)
    limits: Section
    agent: Section
    proposer: Section
    flow: Section
    signoff: SignoffConfig
    search: Section
    executor: ExecutorConfig
    genome: Section
    suite: Section
    overrides: list[str]
    working_dir: str
    """Relative paths in the settings, and a user's own modules, are found from here."""


def quoted(override: str) -> str:
    """Hydra's grammar takes only ASCII outside quotes, and people have accents in their paths."""
    key, equals, value = override.partition("=")
    if not value.startswith(("'", '"', "['", '["', "{")):
        value = _NOT_ASCII_ITEM.sub(lambda item: f'"{item[0].strip()}"', value)
    return key + equals + value


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        message = re.split(r"\n+(?:Config search path|To append to your config)", str(error))[0]
        if "Could not override" in message:
            message += " There is no such setting; see --cfg job for all, or add one with a +."
        raise UsageError(message.strip() or str(error.__cause__)) from None


def compose(overrides: Sequence[str], name: str = "config") -> Config:
    with plain_errors(), hydra.initialize_config_module(CONF, version_base="1.3"):
        return settle(hydra.compose(name, [quoted(o) for o in overrides]), overrides)


def settle(composed: DictConfig, overrides: Sequence[str]) -> Config:
    """Resolve everything but the genome, whose texts are literal."""
    genome = cast(Section, OmegaConf.to_container(composed.genome, resolve=False))
    rest = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "genome"])
    values = cast(Section, OmegaConf.to_container(rest, resolve=True, throw_on_missing=True))
    del values["run_dir"]
    if seed_file := values.pop("seed_genome"):
        _reseed(genome, Path(str(seed_file)))
    if values["workers"] is None:
        values["workers"] = min(8, _cores())
    values |= {"genome": genome, "overrides": list(overrides), "working_dir": str(Path.cwd())}
    return parse(Config, values)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _reseed(genome: Section, path: Path) -> None:
    try:
        with path.open("rb") as file:
            seed = yaml.safe_load(file)
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"seed_genome: {error}") from None
    if not isinstance(seed, dict):
        raise UsageError(f"seed_genome: {path} must map genes to their values")
    for name, value in seed.items():
        if not genome["genes"].get(name):
            raise UsageError(f"seed_genome: {name!r} in {path} is not a declared gene")
        genome["genes"][name]["seed"] = value
