"""The checked settings of a run, whether they came from the command line or from Python."""

import json
import os
import pkgutil
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from pydantic import Field, field_validator, model_validator

from evoharness.agents.backends.settings import MODEL_AGENTS, ProposerSettings
from evoharness.declared import Declared, parse
from evoharness.eda_flow.gate.verdict import Proof
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.errors import UsageError
from evoharness.runs.limits import Limits
from evoharness.search.genome.genes import Files
from evoharness.search.genome.harness_files import read_folder
from evoharness.search.policy import Harnesses
from evoharness.search.settings import SearchSettings
from evoharness.yaml_text import read_yaml

Section = dict[str, Any]
"""Settings whose keys depend on the part that was chosen. That part checks them."""

_ATTEMPTS = 8
"""The most in a trial of any bundled suite."""
_CALLS = 8
_REWRITER_MINUTES = 10
"""What `limits.minutes=auto` means for the rewriter. A model would get too few turns."""


class ExecutorConfig(Declared):
    name: Literal["local", "dask"]
    address: str | None = None

    @field_validator("name")
    @classmethod
    def _is_installed(cls, name: str) -> str:
        if name == "dask":
            require_tools("distributed")
        return name


class SignoffConfig(Declared):
    designs: int = Field(ge=0)
    flow: Section


class Evaluated(Declared):
    policies: dict[str, Harnesses] = Field(min_length=1)
    trials: int = Field(ge=1, le=1000)
    """Of each on each task."""


class Config(Declared):
    """Stored with a run, and all that `resume` needs. A user may add keys, to label a run."""

    model_config = Declared.model_config | {"extra": "allow", "coerce_numbers_to_str": True}

    experiment: str | None
    seed: int = Field(ge=0)
    workers: int = Field(ge=1)
    calls: int | None = Field(default=None, ge=1)
    """Trials at a time, where they wait for an agent. Left unset, as many as `workers`."""
    cache_dir: str | None
    cache_gb: float = Field(gt=0)
    accept: Proof = "proved"
    """The weakest evidence on which a design counts."""
    limits: Limits
    agent: Section
    proposer: ProposerSettings
    flow: Section
    signoff: SignoffConfig
    search: SearchSettings
    executor: ExecutorConfig
    genome: Section
    suite: Section
    evaluate: Evaluated | None = None
    overrides: list[str]
    working_dir: str
    """Relative paths in the settings, and a user's own modules, are found from here."""

    @model_validator(mode="before")
    @classmethod
    def _with_trial_deadline(cls, values: Section) -> Section:
        """`auto` is an hour, plus the agent's and the flow's own deadlines for each attempt."""
        limits = values.get("limits")
        if not isinstance(limits, dict) or limits.get("trial_minutes", "auto") != "auto":
            return values
        attempt = _number(values.get("agent"), "deadline_s") / 60
        attempt += _number(values.get("flow"), "deadline_minutes")
        return values | {"limits": limits | {"trial_minutes": 60 + _ATTEMPTS * attempt}}


class Goal(Declared):
    max_area_um2: float | None = Field(gt=0)
    target_mhz: float | None = Field(gt=0)
    """Stop on reaching this."""
    patience: int = Field(ge=1)
    """Stop after this many designs in a row with no gain."""
    whole: bool = False
    """Let the rewriter replace all of a large design, as it does a small one."""


class OptimizeConfig(Config):
    design: str
    run: str | None
    """An earlier run, whose answer replaces the shipped policy."""
    optimize: Goal


C = TypeVar("C", bound=Config)


def settle(model: type[C], values: Section, overrides: Sequence[str]) -> C:
    """Check composed settings, and fill in what depends on this machine."""
    values = values | {"overrides": list(overrides), "working_dir": str(Path.cwd())}
    del values["run_dir"]
    seed_genome = values.pop("seed_genome")
    if values["workers"] is None:
        values["workers"] = min(8, _cores())
    agent = values["agent"].get("name") if isinstance(values["agent"], dict) else None
    if values["calls"] is None and agent in MODEL_AGENTS and model is Config:
        values["calls"] = max(_CALLS, _number(values, "workers"))
    if isinstance(limits := values["limits"], dict) and limits.get("minutes") == "auto":
        values["limits"] = limits | {"minutes": _REWRITER_MINUTES if agent == "rewriter" else None}
    config = parse(model, values)
    if seed_genome:
        _set_seed_genome(config.genome, seed_genome)
    _read_seed_folders(config.genome)
    return config


def constructor(section: Mapping[str, Any]) -> partial[Any]:
    """What the section's `_target_` names, with the other keys as its arguments, as in Hydra."""
    arguments = {key: value for key, value in section.items() if key != "_target_"}
    if re.search(r'"_[a-z]+_": ', json.dumps(arguments)):
        # A nested `_target_`, `_args_` and the like are Hydra's grammar, so only they import it.
        from hydra.utils import instantiate

        return cast(partial[Any], instantiate(section, _partial_=True, _convert_="all"))
    return partial(pkgutil.resolve_name(str(section.get("_target_"))), **arguments)


@contextmanager
def building(what: str) -> Iterator[None]:
    """Whatever goes wrong in a class that the settings name is the user's to mend."""
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"Cannot make {what}: {type(error).__name__}: {error}") from error


def read_mapping(path: Path, key: str) -> Section:
    """A user's YAML file, which the setting `key` names."""
    try:
        values = read_yaml(path)
    except UsageError as error:
        raise UsageError(f"{key}: {error}") from None
    if not isinstance(values, dict):
        raise UsageError(f"{key}: {path} must map names to their values")
    return values


def _number(section: object, key: str) -> float:
    """0 for what is missing, or will be refused by the part whose setting it is."""
    value = section.get(key) if isinstance(section, dict) else None
    return value if isinstance(value, int | float) and value > 0 else 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _set_seed_genome(declaration: Section, given: object) -> None:
    genes = given if isinstance(given, dict) else read_mapping(Path(str(given)), "seed_genome")
    declared = declaration.get("genes")
    for name, value in genes.items():
        if not (isinstance(declared, dict) and isinstance(declared.get(name), dict)):
            raise UsageError(f"seed_genome: {name!r} is not a declared gene")
        declared[name]["seed"] = value


def _read_seed_folders(declaration: Section) -> None:
    """The run stores the files themselves, so that it does not change when the folder does."""
    genes = declaration.get("genes")
    for name, gene in genes.items() if isinstance(genes, dict) else ():
        if (
            isinstance(gene, dict)
            and gene.get("kind") == "files"
            and isinstance(gene.get("seed"), str)
        ):
            declared = parse(Files, gene, f"genome.genes.{name}")
            gene["seed"] = read_folder(
                Path(gene["seed"]).expanduser(), declared.paths, declared.max_chars
            )
