"""Tells a design's fault from a tool's when a step of the built-in flow fails."""

from evoharness.eda_flow.flows.timing import DesignFault
from evoharness.eda_flow.tools.process import ToolError, ToolRun

CPU_LIMIT_S = 300


def tool_failure(tool: str, run: ToolRun) -> Exception:
    """Using up the CPU limit would happen again on any machine, so it counts against the design."""
    if run.timed_out:
        return DesignFault(f"The design is too large: {tool} needs over {CPU_LIMIT_S} CPU-seconds.")
    return ToolError(f"{tool} failed with status {run.returncode}: {run.output[-500:].strip()}")
