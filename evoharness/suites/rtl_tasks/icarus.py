"""Compiles and runs Verilog with Icarus, and reads the hierarchy that it elaborated."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.tools.process import ToolError, ToolRun, run_tool
from evoharness.suites.rtl_tasks.problem import Files

_COMPILE_CPU_S = 20
_PROGRAM = "simulation.vvp"
_SCOPE = re.compile(r'^(S_\w+) \.scope (\S+), "(.*?)" "(.*?)" .*?(S_\w+)?;\n((?:[ P].*\n)*)', re.M)
_PORT = re.compile(r'\.port_info \d+ /(\w+) (\d+) "(.*)";')
_PARAMETER = re.compile(r'\.param/l "(\w+)" 0 .*, (\+?)C4<(\w+)>;')


class NotCompiled(Exception):
    """The message is what the compiler said."""


@dataclass(frozen=True)
class Port:
    direction: str
    width: int
    name: str


@dataclass(frozen=True)
class Instance:
    path: str
    ports: tuple[Port, ...]
    parameters: Mapping[str, str]
    """Those that can be overridden, as Verilog literals."""


def write_files(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", errors="replace")


def run_capped(
    argv: Sequence[str | Path], cwd: Path, cpu_limit_s: int, env: Mapping[str, str] | None = None
) -> ToolRun:
    """Only CPU time is held against a design. Running out of wall time is the machine's fault."""
    run = run_tool(argv, cwd, deadline_s=120 + 20 * cpu_limit_s, cpu_limit_s=cpu_limit_s, env=env)
    if run.returncode in (126, 127) and "tool: " in run.output:
        raise ToolError(run.output.strip())
    if run.timed_out and run.cpu_s < 0.9 * cpu_limit_s:
        raise ToolError(f"{argv[0]} got too little of the processor to finish")
    return run


def build(folder: Path, sources: Files, options: Sequence[str] = ()) -> str:
    """Compile `sources` in their order, for `simulate`, and return any warnings."""
    write_files(folder, sources)
    argv = ["iverilog", "-g2012", "-o", _PROGRAM, *options, *(f"./{name}" for name in sources)]
    (folder / _PROGRAM).unlink(missing_ok=True)
    run = run_capped(argv, folder, _COMPILE_CPU_S)
    # The status is the number of errors, which wraps round to zero.
    if run.returncode or not (folder / _PROGRAM).exists():
        raise NotCompiled(run.output.strip() or "the compiler gave up")
    return run.output.strip()


def simulate(folder: Path, cpu_limit_s: int) -> ToolRun:
    return run_capped(["vvp", "-n", _PROGRAM, "-none"], folder, cpu_limit_s)


def program(folder: Path) -> str:
    """What `build` last made, as the simulator's assembly text."""
    return (folder / _PROGRAM).read_text(errors="replace")


def instances(assembly: str, module: str) -> list[Instance]:
    paths: dict[str, str] = {}
    found = []
    for label, kind, name, of, parent, body in _SCOPE.findall(assembly):
        paths[label] = f"{paths[parent]}.{name}" if parent else name
        if (kind, of) == ("module", module):
            ports = tuple(Port(d.lower(), int(w), port) for d, w, port in _PORT.findall(body))
            parameters = {
                parameter: f"{len(bits)}'{'s' * bool(signed)}b{bits}"
                for parameter, signed, bits in _PARAMETER.findall(body)
            }
            found.append(Instance(paths[label], ports, parameters))
    return found
