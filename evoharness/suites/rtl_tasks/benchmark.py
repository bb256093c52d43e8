"""Finds a benchmark's problems, admits those that can be scored here, and judges designs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools import icarus
from evoharness.eda_flow.tools.process import ToolError, scratch
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.errors import UsageError
from evoharness.suites.rtl_tasks import cvdp, rtllm, verilog_eval
from evoharness.suites.rtl_tasks.answers import screened
from evoharness.suites.rtl_tasks.hierarchy import instances
from evoharness.suites.rtl_tasks.problem import Files, Observation, Problem, Unusable

_REFERENCE_CPU_S = 60
_SLOWEST_RATIO = 10
_LEAST_CPU_S = 5


@dataclass(frozen=True)
class Benchmark:
    readers: dict[str, Callable[[], Problem]]
    tools: dict[str, str]
    """The versions of what verifies its problems."""

    def admit(self, name: str, cache: Cache) -> "Admitted":
        """Raises `Unusable` unless the reference passes, and doing nothing does not."""
        try:
            problem = self.readers[name]()
            unproven = Admitted(problem, Observation(), _REFERENCE_CPU_S, self.tools, cache)
            admitted = unproven.calibrated() if problem.reference else unproven
            untouched = {name: problem.given.get(name, "") for name in problem.targets}
            idle: list[Files] = []
            if any(untouched.values()) or not problem.reference:
                idle.append(untouched)
            # Where the reference's outputs were seen to work, an empty module cannot match it.
            if problem.reference and not admitted.expected.activity:
                idle.append(hollow(problem))
            if not all(admitted.fault(design) for design in idle):
                raise Unusable("its verifier passes an empty or unchanged design")
        except (OSError, ToolError, icarus.NotCompiled) as error:
            raise Unusable(str(error)) from None
        return admitted


@dataclass(frozen=True)
class Admitted:
    problem: Problem
    expected: Observation
    cpu_limit_s: int
    tools: dict[str, str]
    cache: Cache

    def fault(self, design: Files) -> str:
        """Why the design does not pass, or nothing if it does."""
        return self._observe(design).shortfall(self.expected)

    def calibrated(self) -> "Admitted":
        seen = self._observe(self.problem.reference)
        if fault := seen.shortfall(Observation()):
            raise Unusable(f"its reference solution fails: {fault}")
        cpu_limit_s = max(_LEAST_CPU_S, math.ceil(_SLOWEST_RATIO * seen.cpu_s))
        return Admitted(self.problem, seen, cpu_limit_s, self.tools, self.cache)

    def _observe(self, design: Files) -> Observation:
        try:
            safe = screened(design)
        except Refusal as refusal:
            return Observation(str(refusal))
        verifier = self.problem.verifier
        inputs = [verifier, safe, self.cpu_limit_s, self.tools]
        return self.cache.get(
            "verify", inputs, Observation, lambda: verifier.observe(safe, self.cpu_limit_s)
        )


def open_benchmark(path: Path) -> Benchmark:
    """Tell the format from the files that are there."""
    if not path.exists():
        raise UsageError(f"suite.path: {path} does not exist.")
    tools = require_tools("iverilog")
    if readers := verilog_eval.find(path) or rtllm.find(path):
        return Benchmark(readers, tools)
    if readers := cvdp.find(path):
        return Benchmark(readers, tools | require_tools("cocotb", "pytest"))
    raise UsageError(f"suite.path: {path} holds no VerilogEval, RTLLM or CVDP problems.")


def hollow(problem: Problem, body: str = "", output: str = "output reg") -> Files:
    """The reference's ports and parameters round `body`. By default its outputs are unknown."""
    with scratch() as folder:
        icarus.build(folder, {**problem.support, **problem.reference}, ["-s", problem.top])
        top = instances(icarus.program(folder), problem.top)[0]
    ports = ", ".join(
        f"{port.direction.replace('output', output)} [{port.width - 1}:0] {port.name}"
        for port in top.ports
    )
    parameters = "".join(f"parameter {n} = {v};\n" for n, v in top.parameters.items())
    module = f"module {problem.top} ({ports});\n{parameters}{body}\nendmodule\n"
    return dict.fromkeys(problem.targets, "") | {problem.targets[0]: module}
