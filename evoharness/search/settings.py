"""What a file in `conf/search/` sets."""

from typing import Literal

from pydantic import Field

from evoharness.declared import Declared


class SearchSettings(Declared):
    name: Literal["archive", "greedy", "pass_set", "sampling", "evaluate"] = "archive"
    alpha: float = Field(default=0.05, gt=0, le=0.5)
    """The chance of any false promotion over the whole run."""
    trials_per_task: int = Field(default=5, gt=0)
    """The fewest fresh trials on each task behind a promotion or a held-out figure."""
    front_size: int = Field(default=3, gt=0)
    router_size: int = Field(default=4, ge=1, le=4)
    """The most harnesses to route among; 1 turns the router off."""
    retries: int = Field(default=1, ge=0)
    proposal_every: int = Field(default=12, gt=0)
    """Trials between requests to the proposer, where there is one."""
    prior: str | None = None
    """The folder of an earlier run to start from."""
    grid: bool = True
    pooling: bool = True
    confirmation: bool = True
