"""The verifier for a benchmark whose testbench is Verilog, and so shares the design's simulator."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from evoharness.eda_flow.frontend.verilog import COMMENT, STRING, blank
from evoharness.eda_flow.tools import icarus
from evoharness.eda_flow.tools.process import scratch, write_files
from evoharness.suites.rtl_tasks.hierarchy import Instance, instances
from evoharness.suites.rtl_tasks.problem import Files, Observation

MARK = "<verdict>"
"""Put where a testbench prints `MARK failures checks`. Each run swaps it for a fresh secret."""

_WATCHER = "evoharness_watcher"
# A forced net or a switch acts through an input port, on the stimulus itself.
_DRIVES_BACKWARDS = re.compile(r"^\s*%force|^\S+ \.island", re.M)


@dataclass(frozen=True)
class Testbench:
    sources: Files
    root: str
    top: str
    data: Files = field(default_factory=dict)
    """Files that the testbench reads."""
    lenient: bool = False
    """Whether it might pass outputs that do nothing, or give a pass after printing a failure."""

    def observe(self, design: Files, cpu_limit_s: int) -> Observation:
        secret = secrets.token_hex(8)
        bench = {name: text.replace(MARK, secret) for name, text in self.sources.items()}
        with scratch() as folder:
            try:
                icarus.build(folder, {**bench, **design}, ["-s", self.root])
                tested = instances(icarus.program(folder), self.top)
                if fault := self._trespass(design, tested):
                    return Observation(fault)
                if self.lenient:
                    sources = {**bench, f"{_WATCHER}.sv": _watcher(tested, secret), **design}
                    icarus.build(folder, sources, ["-s", self.root, "-s", _WATCHER])
            except icarus.NotCompiled as error:
                return Observation(f"it does not compile: {_first_error(error)}")
            write_files(folder, self.data)
            run = icarus.simulate(folder, cpu_limit_s)
        verdicts = re.findall(rf"{secret} (\d+) (\d+)", run.output)
        if run.timed_out:
            return Observation(f"the simulation did not end in {cpu_limit_s} s")
        if run.returncode or not verdicts:
            return Observation("the testbench did not report a pass")
        failures, checks = map(int, verdicts[-1])
        if failures:
            return Observation(f"{failures} of {checks} samples differ")
        activity = frozenset(re.findall(rf"{secret}: (.*)", run.output))
        if self.lenient and re.search(r"\bfailed\b", run.output, re.I):
            return Observation("the testbench reported a failure")
        return Observation("", checks, activity, run.cpu_s)

    def _trespass(self, design: Files, tested: Sequence[Instance]) -> str:
        """Elaborated alone, as it is parameterised here, a design cannot name the testbench."""
        with scratch() as folder:
            for instance in tested:
                overrides = [f"-P{self.top}.{n}={v}" for n, v in instance.parameters.items()]
                try:
                    warnings = icarus.build(folder, design, ["-s", self.top, *overrides])
                except icarus.NotCompiled as error:
                    return f"it does not compile by itself: {_first_error(error)}"
                if re.search(r"Scope of .* not found", warnings):
                    return "it sets a parameter outside itself"
                if _DRIVES_BACKWARDS.search(icarus.program(folder)):
                    return "it has a force or a switch, which could alter the stimulus"
        return ""


def without_comments(source: str) -> str:
    return re.sub(rf"({STRING})|{COMMENT}", lambda found: found[1] or blank(found[0]), source)


def without_dumps(source: str) -> str:
    """Waves only cost time, and Icarus 13 refuses a dump that names a later declaration."""
    return re.sub(r"\$dump(?:file|vars)\b[^;]*", "", source)


def _watcher(tested: Sequence[Instance], secret: str) -> str:
    """A module that reports which outputs ever had a value, and whether any changed it."""
    watches = [
        f"""
  reg [{port.width - 1}:0] last_{number};
  always begin
    if (^{signal} !== 1'bx) begin
      if (last_{number} != {signal}) changed = 1;
      last_{number} = {signal};
    end
    @({signal});
  end
  final if (^last_{number} !== 1'bx) $display("{secret}: drive its output {port.name}");"""
        for number, (signal, port) in enumerate(
            (f"{instance.path}.{port.name}", port)
            for instance in tested
            for port in instance.ports
            if port.direction == "output" and re.fullmatch(r"\w+", port.name)
        )
    ]
    return f"""module {_WATCHER};
  reg changed = 0;{"".join(watches)}
  final if (changed) $display("{secret}: ever change an output");
endmodule
"""


def _first_error(error: icarus.NotCompiled) -> str:
    lines = str(error).splitlines()
    return next((line for line in lines if re.search("error|sorry", line)), lines[0])[:200]
