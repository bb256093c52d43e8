"""What `init` does with the user's own cell library and timing constraints."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.constraints.reader import OtherClock
from evoharness.eda_flow.design import Design, liberty_fields
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.frontend.constrained import constraints_of
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.technology.users import users_technology
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError


def other_clock(design: Design, sdc: str, cache: Cache) -> str | None:
    """The port of the SDC's first clock, if it creates none on the design's."""
    with suppress(UsageError):
        try:
            constraints_of(design.model_copy(update={"sdc": sdc}), cache)
        except OtherClock as error:
            return next((port for port in error.ports if port != design.clock), None)
    return None


def with_timing(
    design: Design,
    liberty: Sequence[Path],
    dont_use: Sequence[str],
    sdc: str,
    default: Technology | None,
    cache: Cache,
) -> Design:
    """With a library or an SDC, the baseline is timed once, and the target follows from them."""
    if dont_use and not liberty:
        raise UsageError("--dont-use names cells of your own library, so it needs --liberty.")
    if not liberty and not sdc:
        return design
    fields = {**liberty_fields(liberty), "dont_use": tuple(dont_use), "sdc": sdc}
    design = design.model_copy(update=fields)
    technology = users_technology(design, cache) if liberty else default
    if technology is None:
        raise ValueError("an SDC is written in a technology's units")
    flow = BuiltinFlow(cache, technology)
    flow.prepare()
    try:
        flow.tier1(design, screen(design.baseline, synthesis=True))
    except (DesignFault, ToolError) as error:
        raise UsageError(f"{design.top} cannot be timed in {technology.name}. {error}") from error
    target_mhz = float(f"{design.target_mhz / technology.delay_scale:.2g}")
    if (constraints := flow.constraints_for(design)).has_period:
        target_mhz = float(f"{1000 / constraints.clock.period_ns:.6g}")
    return design.model_copy(update={"target_mhz": target_mhz})
