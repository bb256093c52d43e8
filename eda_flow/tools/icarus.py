"""Compiles and runs Verilog with Icarus."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evoharness.eda_flow.tools.process import Files, ToolRun, run_within_cpu, scratch, write_files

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


def build_either(folder: Path, sources: Files, top: str | None = None) -> str:
    """As SystemVerilog, or else as Verilog-2005, which may use the former's keywords as names."""
    options = ["-gno-xtypes", *(["-s", top] if top else [])]
    try:
        return build(folder, sources, options)
    except NotCompiled as error:
        try:
            return build(folder, sources, options, standard=2005)
        except NotCompiled:
            raise error from None


def warnings_of(sources: Files, top: str) -> str | None:
    """What the compiler says of sources that it takes; None for those that it does not."""
    with scratch() as folder, suppress(NotCompiled):
        return build_either(folder, sources, top)
    return None


def simulate(folder: Path, cpu_limit_s: int) -> ToolRun:
    return run_within_cpu(["vvp", "-n", _PROGRAM, "-none"], folder, cpu_limit_s)


def program(folder: Path) -> str:
    """What `build` last made, as the simulator's assembly text."""
    return (folder / _PROGRAM).read_text(errors="replace")
