"""Builds the pool that `executor` names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from evoharness.agents.backends.account import Account
from evoharness.cli.config import Config
from evoharness.errors import UsageError
from evoharness.runs.executors.local import LocalPool

if TYPE_CHECKING:
    from evoharness.runs.executors.dask import DaskPool

T = TypeVar("T")

GET_DASK = "pip install distributed"


def check_executor(config: Config) -> None:
    if config.executor.name == "dask" and find_spec("distributed") is None:
        raise UsageError(f"executor=dask needs Dask. Get it with: {GET_DASK}")


def make_pool(
    config: Config,
    function: Callable[..., T],
    account: Account,
    versions: Callable[[], Mapping[str, str]],
) -> LocalPool[T] | DaskPool[T]:
    if config.executor.name == "local":
        return LocalPool(function, config.workers)
    from evoharness.runs.executors.dask import DaskPool

    address = config.executor.address
    return DaskPool(function, config.workers, address=address, versions=versions, stays=account)
