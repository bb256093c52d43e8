"""Composes keyword arguments with the files of `conf/`, as Hydra does a command line."""

import json
import os
import re
from collections.abc import Mapping
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from evoharness.eda_flow.gate.verdict import Proof
from evoharness.errors import UsageError
from evoharness.settings.config import Section, read_mapping
from evoharness.settings.design_names import path_as_text

Place = str | PathLike[str]
Option = str | Mapping[str, Any]
"""The name of a file in a folder of `conf/`, or keys to change in it, with or without `name`."""

_CONF = Path(__file__).parents[1] / "conf"
_GROUPS = ("agent", "proposer", "flow", "search", "executor")
_ENVIRONMENT = re.compile(r"\$\{oc\.env:(\w+),null\}")


class Settings(TypedDict, total=False):
    """docs/configuration.md explains each."""

    seed: int
    workers: int
    calls: int
    cache_dir: Place
    cache_gb: float
    accept: Proof
    limits: Mapping[str, float | None]
    agent: Option
    proposer: Mapping[str, Any]
    flow: Option
    signoff: Mapping[str, Any]
    search: Option
    executor: Option
    genome: Option
    """The name of a bundled declaration, or a whole one."""
    seed_genome: Place | Mapping[str, Any]
    suite: Mapping[str, Any]
    optimize: Mapping[str, float | None]


def compose(keywords: Mapping[str, Any], preset: str = "config") -> tuple[Section, list[str]]:
    """The settings, on top of a `preset` file; and the overrides that would say the same."""
    given, values, above = plain(keywords), _read("config"), _read(preset)
    overrides = [
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in dotted(given).items()
    ]
    defaults = {
        group.removeprefix("override /"): name
        for entry in (*values.pop("defaults"), *above.pop("defaults", ()))
        if isinstance(entry, dict)
        for group, name in entry.items()
    }
    if unknown := given.keys() - ({*values, *above, *defaults} - {"run_dir", "hydra"}):
        raise UsageError(f"There is no setting {', '.join(sorted(unknown))}.")
    genome = given.pop("genome", defaults["genome"])
    values["genome"] = _read(f"genome/{genome}") if isinstance(genome, str) else genome
    # An option that is only named keeps the keys that the preset sets in its group.
    given |= {g: {"name": given[g]} for g in _GROUPS if isinstance(given.get(g), str)}
    values = _merged(_merged(values, above), given)
    for group in _GROUPS:
        values[group] = _option(group, defaults[group], values.get(group, {}))
    if isinstance(signoff := values["signoff"], dict):
        signoff["flow"] = _option("flow", defaults["flow@signoff.flow"], signoff.get("flow", {}))
    del values["hydra"]
    return values, overrides


def default_run_dir(experiment: str | None) -> Path:
    pattern = _read("config")["run_dir"].replace("${experiment}", str(experiment))
    return Path(re.sub(r"\$\{now:(.*)\}", lambda now: datetime.now().strftime(now[1]), pattern))


def default_usd() -> float:
    return float(_read("config")["limits"]["usd"])


def plain(keywords: Mapping[str, Any]) -> Section:
    """A copy that is made of JSON values, since the journal will hold it."""

    def convert(value: Any) -> object:
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else path_as_text(value)

    try:
        return dict(json.loads(json.dumps(keywords, default=convert)))
    except TypeError as error:
        raise UsageError(f"Settings are numbers, texts, paths, lists and dicts: {error}") from None


def dotted(values: Section) -> Section:
    """`{"limits": {"usd": 5}}` as `{"limits.usd": 5}`. An option's `name` stands for its group."""
    flat: Section = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{k}".removesuffix(".name"): v for k, v in dotted(value).items()}
        else:
            flat[key] = value
    return flat


def _option(group: str, default: str, given: object) -> Section:
    changes = given if isinstance(given, dict) else {"name": given}
    return _read(f"{group}/{changes.get('name', default)}") | changes


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _read(name: str) -> Section:
    path, group = _CONF / f"{name}.yaml", name.partition("/")[0]
    if not path.is_file():
        names = ", ".join(sorted(file.stem for file in (_CONF / group).glob("*.yaml")))
        raise UsageError(f"There is no {group} {path.stem!r}. There are: {names}.")
    return {
        key: os.environ.get(found[1]) if (found := _ENVIRONMENT.fullmatch(str(value))) else value
        for key, value in read_mapping(path, group).items()
    }
