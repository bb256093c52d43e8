"""What `init` does with the user's own cell library."""

from collections.abc import Sequence
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, liberty_fields
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.technology.users import users_technology
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError


def with_library(
    design: Design, liberty: Sequence[Path], dont_use: Sequence[str], cache: Cache
) -> Design:
    """The target is scaled to the library, in which the baseline must be possible to build."""
    if not liberty:
        if dont_use:
            raise UsageError("--dont-use names cells of your own library, so it needs --liberty.")
        return design
    design = design.model_copy(update={**liberty_fields(liberty), "dont_use": tuple(dont_use)})
    technology = users_technology(design, cache)
    flow = BuiltinFlow(cache, technology)
    flow.prepare()
    try:
        flow.tier1(design, screen(design.baseline, synthesis=True))
    except (DesignFault, ToolError) as error:
        raise UsageError(f"{design.top} cannot be timed in {technology.name}. {error}") from error
    target_mhz = float(f"{design.target_mhz / technology.delay_scale:.2g}")
    return design.model_copy(update={"target_mhz": target_mhz})
