"""Turns Hydra's overrides into checked, plain settings."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import hydra
import yaml
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evoharness.errors import UsageError
from evoharness.settings.config import Config, Section, settle

CONF = "evoharness.conf"
_NOT_ASCII_ITEM = re.compile(r"[^\[\],]*[^\x00-\x7f][^\[\],]*")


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
    return settle(Config, composed(overrides, name), overrides)


def composed(overrides: Sequence[str], name: str) -> Section:
    with plain_errors(), hydra.initialize_config_module(CONF, version_base="1.3"):
        return resolved(hydra.compose(name, [quoted(o) for o in overrides]))


def resolved(tree: DictConfig) -> Section:
    """Resolve everything but the genome, whose texts are literal."""
    rest = OmegaConf.masked_copy(tree, [str(key) for key in tree if key != "genome"])
    values = cast(Section, OmegaConf.to_container(rest, resolve=True, throw_on_missing=True))
    return values | {"genome": OmegaConf.to_container(tree.genome, resolve=False)}
