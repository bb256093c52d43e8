"""Turns Hydra's overrides into checked, plain settings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import hydra
import yaml
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evoharness.cli.main import experiments
from evoharness.cli.user_configs import read_with_our_loader
from evoharness.errors import UsageError
from evoharness.settings.config import Config, Section, settle

CONF = "evoharness.conf"
_NOT_ASCII_ITEM = re.compile(r"[^\[\],]*[^\x00-\x7f][^\[\],]*")
_PATH_KEY = re.compile(
    r"run_dir|cache_dir|seed_genome|suite\.path|agent\.replay|search\.prior|genome\.genes\.files\.seed"
    r"|(signoff\.)?flow\.(root|openroad_exe|yosys_exe|keep_dir)"
)
_PATH_LIST_KEYS = ("suite.designs", "suite.held_out", "agent.mounts")
_QUOTED = r"'(?:[^'\\]|\\.)*'" + r'|"(?:[^"\\]|\\.)*"'
_ITEM = re.compile(rf"\s*(?:{_QUOTED})\s*(?=[,\]]|$)|[^,]+")
_LIST_ITEM = re.compile(rf"\s*(?:{_QUOTED})\s*(?=[,\]])|[^\[\],]+")
_PLAIN_PATH = re.compile(r"(?!(true|false|inf|nan)$)(\.*/|[a-z_])[\w./:-]*", re.ASCII | re.I)


def quoted(override: str, sweeping: bool = False) -> str:
    """Quote what Hydra's grammar would refuse or misread: paths, and any text that is not ASCII."""
    key, equals, value = override.partition("=")
    name = key.lstrip("+")
    if name in _PATH_LIST_KEYS:
        value = _LIST_ITEM.sub(lambda item: _path(item[0].strip()), value)
    elif (name, value) == ("run_dir", "null"):
        value = "'null'"
    elif _PATH_KEY.fullmatch(name) and not ("seed" in name and value.startswith("{")):
        # In a sweep a comma parts the values to try, but all its jobs share one folder.
        swept = sweeping and name != "run_dir"
        value = _ITEM.sub(lambda item: _path(item[0]), value) if swept else _path(value)
    elif not value.startswith(("'", '"', "['", '["', "{")):
        value = _NOT_ASCII_ITEM.sub(lambda item: f'"{item[0].strip()}"', value)
    return key + equals + value


def _path(typed: str) -> str:
    if not typed or _PLAIN_PATH.fullmatch(typed) or re.fullmatch(_QUOTED, typed):
        return typed
    path = f"{Path.home()}{typed[1:]}" if typed.startswith("~/") else typed
    return QuotedString(path, Quote.single).with_quotes()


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
    return settle(Config, composed(overrides, name), overrides)


def composed(overrides: Sequence[str], name: str, config_dir: Path | None = None) -> Section:
    words = [quoted(override) for override in overrides]
    if config_dir:
        read_with_our_loader()
        words.append(f"hydra.searchpath=[{_path(f'file://{config_dir.absolute()}')}]")
    with plain_errors(), hydra.initialize_config_module(CONF, version_base="1.3"):
        return resolved(hydra.compose(name, words))


def require_suite(suite: Mapping[str, object]) -> None:
    if suite.get("_target_") is None:
        raise UsageError(
            f"Choose what to run with +experiment=NAME, one of {', '.join(experiments())}. "
            "With custom, name your suite too: suite._target_=my_module.MySuite"
        )


def resolved(tree: DictConfig) -> Section:
    """Resolve everything but the genome, whose texts are literal."""
    rest = OmegaConf.masked_copy(tree, [str(key) for key in tree if key != "genome"])
    values = cast(Section, OmegaConf.to_container(rest, resolve=True, throw_on_missing=True))
    return values | {"genome": OmegaConf.to_container(tree.genome, resolve=False)}
