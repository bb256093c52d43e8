"""Builds the cache and the flow from the settings."""

from __future__ import annotations

from pathlib import Path

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from evoharness.cli.config import Config, Section
from evoharness.eda_flow.cache import Cache, UserCache
from evoharness.eda_flow.flows.timing import Flow
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.errors import UsageError


def make_cache(config: Config) -> Cache:
    if config.cache_dir is None:
        return UserCache(config.cache_gb)
    return Cache(Path(config.cache_dir).expanduser().absolute(), config.cache_gb)


def make_flow(section: Section, cache: Cache) -> Flow:
    settings = {key: value for key, value in section.items() if key != "name"}
    try:
        flow: Flow = instantiate(settings, _partial_=True, _convert_="all")(
            cache=cache, technology=NANGATE45
        )
    except (InstantiationException, TypeError, ValueError) as error:
        raise UsageError(f"flow: {error}") from error
    return flow


def prepare_eda(flow: Flow) -> dict[str, str]:
    """Check that the gate and the flow can run here, and return their tools' versions."""
    gate = require_tools("yosys", "iverilog", "cc")
    # The compiler only builds the gate's simulator, so its version changes no result.
    del gate["cc"]
    return gate | flow.prepare()
