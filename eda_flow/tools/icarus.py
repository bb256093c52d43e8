"""Compiles and runs Verilog with Icarus."""

from collections.abc import Sequence
from pathlib import Path

from evoharness.eda_flow.tools.process import Files, ToolRun, run_within_cpu, write_files

_COMPILE_CPU_S = 20
_PROGRAM = "simulation.vvp"


class NotCompiled(Exception):
    """The message is what the compiler said."""


def build(folder: Path, sources: Files, options: Sequence[str] = (), standard: int = 2012) -> str:
    """Compile `sources` in their order, for `simulate`, and return any warnings."""
    write_files(folder, sources)
    (folder / _PROGRAM).unlink(missing_ok=True)
    argv = ["iverilog", f"-g{standard}", "-o", _PROGRAM, *options, *(f"./{n}" for n in sources)]
    run = run_within_cpu(argv, folder, _COMPILE_CPU_S)
    # The status is the number of errors, which wraps round to zero.
    if run.returncode or not (folder / _PROGRAM).exists():
        raise NotCompiled(run.output.strip() or "the compiler gave up")
    return run.output.strip()


def simulate(folder: Path, cpu_limit_s: int) -> ToolRun:
    return run_within_cpu(["vvp", "-n", _PROGRAM, "-none"], folder, cpu_limit_s)


def program(folder: Path) -> str:
    """What `build` last made, as the simulator's assembly text."""
    return (folder / _PROGRAM).read_text(errors="replace")
