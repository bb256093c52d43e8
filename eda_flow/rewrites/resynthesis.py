"""Has ABC restructure the logic between the registers."""

from __future__ import annotations

import copy
import functools
import itertools
import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Reset
from evoharness.eda_flow.rewrites.circuit import (
    FALSE,
    GATE_DELAY_PS,
    TRUE,
    Circuit,
    NotApplicable,
    Op,
)
from evoharness.eda_flow.rewrites.simulation import less_known, loses_known_outputs, power_up
from evoharness.eda_flow.tools.process import ToolError, run_tool, scratch
from evoharness.eda_flow.tools.yosys import abc_path

Goal = Literal["smaller", "shallower", "collapsed"]

_BALANCE = "&st; &dch; &if -g -K {} -C {}; "
_LARGE_GATES = 3000
_COLLAPSED_INPUTS = 24
_SLOW_SHARE = 0.9
_CPU_LIMIT_S = 30
_COVERS = {
    Op.AND: ["11"],
    Op.XOR: ["01", "10"],
    Op.MUX: ["11-", "0-1"],
    Op.MAJORITY: ["11-", "1-1", "-11"],
}
_CELLS = {
    "AND": (2, "a*b"),
    "XOR": (5, "a*!b+!a*b"),
    "MUX": (5, "a*b+!a*c"),
    "MAJORITY": (6, "a*b+a*c+b*c"),
}


def resynthesise(circuit: Circuit, goal: Goal, reset: Reset | None, cache: Cache) -> Circuit:
    """ABC maps onto this package's own gates and delays, so retiming can follow."""
    ends = {*circuit.output_signals(), *(r.d for r in circuit.registers.values())}
    roots = sorted({signal >> 1 for signal in ends if circuit.nodes[signal >> 1].args})
    if goal == "collapsed":
        supports, latest_ps = _supports(circuit), max(circuit.arrival_ps)
        roots = [node for node in roots if supports[node].bit_count() <= _COLLAPSED_INPUTS]
        if not any(circuit.arrival_ps[node] >= _SLOW_SHARE * latest_ps for node in roots):
            raise NotApplicable(f"all of the slowest logic reads over {_COLLAPSED_INPUTS} signals")
    if not roots:
        return circuit
    leaves = [node for node in circuit.live() if node and not circuit.nodes[node].args]
    blif, script = _write_blif(circuit, leaves, roots), _script(goal, len(circuit.nodes))
    mapped = cache.get("rewrites.abc", [blif, script], str, lambda: _run_abc(blif, script))
    results = zip(roots, _read_blif(circuit, mapped, leaves), strict=True)
    made = {2 * node: signal for node, signal in results}
    new = _rewired(circuit, made)
    if not loses_known_outputs(circuit, new, reset):
        return new
    # ABC knows nothing of X. The old logic stays wherever the new lets more of it through.
    for values in power_up(circuit, reset):
        for signal in less_known(values, values, made.items()):
            del made[signal]
    return _rewired(circuit, made)


def _script(goal: Goal, gates: int) -> str:
    if goal == "smaller":
        return "ifraig; resub" if gates > _LARGE_GATES else "ifraig; dc2 -b -l; resub -K 8; dch"
    if goal == "collapsed":
        return f"collapse -B 20000; strash; dc2 -b; &get; {_BALANCE.format(6, 8) * 3} &put; dch"
    if gates > _LARGE_GATES:
        return f"&get; {_BALANCE.format(6, 8)} &put"
    return f"if -K 10; mfs2; strash; dc2 -b; &get; {_BALANCE.format(8, 16) * 3} &put; dch"


def _supports(circuit: Circuit) -> list[int]:
    """For each node, a mask of the inputs and registers that it reads."""
    supports: list[int] = []
    leaves = itertools.count()
    for _, args, _ in circuit.nodes:
        masks = [supports[arg >> 1] for arg in args] or [1 << next(leaves)]
        supports.append(functools.reduce(operator.or_, masks))
    return supports


def _rewired(circuit: Circuit, made: Mapping[int, int]) -> Circuit:
    """The new logic may share gates with the old, so readers change and no gate is replaced."""

    def moved(signal: int) -> int:
        return made.get(signal & ~1, signal & ~1) ^ (signal & 1)

    view = copy.copy(circuit)
    view.registers = {node: replace(r, d=moved(r.d)) for node, r in circuit.registers.items()}
    view.outputs = {port: tuple(map(moved, word)) for port, word in circuit.outputs.items()}
    return view.rebuilt()


def _write_blif(circuit: Circuit, leaves: list[int], roots: list[int]) -> str:
    lines = [
        ".model logic",
        ".inputs " + " ".join(f"i{n}" for n in leaves),
        ".outputs " + " ".join(f"o{n}" for n in roots),
    ]
    for node in circuit.live():
        op, args, _ = circuit.nodes[node]
        if args:
            lines.append(" ".join([".names", *(f"i{arg >> 1}" for arg in args), f"i{node}"]))
            for cube in _COVERS[op]:
                pairs = zip(cube, args, strict=True)
                lines.append("".join(c if c == "-" else str(int(c) ^ (a & 1)) for c, a in pairs))
                lines[-1] += " 1"
    return "\n".join([*lines, *(f".names i{n} o{n}\n1 1" for n in roots), ".end\n"])


def _run_abc(blif: str, script: str) -> str:
    cells = [
        *((name, *cell, GATE_DELAY_PS[Op[name]]) for name, cell in _CELLS.items()),
        ("NOT", 0.01, "!a", 0.01),
        ("BUF", 0.01, "a", 0.01),
    ]
    library = "GATE ZERO 0 y=CONST0;\nGATE ONE 0 y=CONST1;\n" + "".join(
        f"GATE {name} {area} y={function}; PIN * UNKNOWN 1 999 {delay} 0 {delay} 0\n"
        for name, area, function, delay in cells
    )
    commands = f"read_genlib gates.genlib; read_blif in.blif; strash; {script}; map; topo; "
    with scratch() as folder:
        (folder / "in.blif").write_text(blif)
        (folder / "gates.genlib").write_text(library)
        argv = [str(abc_path()), "-s", "-c", commands + "write_blif out.blif"]
        done = run_tool(argv, folder, deadline_s=20 * _CPU_LIMIT_S, cpu_limit_s=_CPU_LIMIT_S)
        if done.timed_out and done.cpu_s > _CPU_LIMIT_S / 2:
            raise NotApplicable(f"ABC needs over {_CPU_LIMIT_S} CPU-seconds for it")
        if done.returncode < 0:
            raise ToolError(f"ABC failed with status {done.returncode}: {done.output[-500:]}")
        if not (folder / "out.blif").exists():
            raise NotApplicable(f"ABC gave up: {' '.join(done.output.split())[-200:]}")
        return (folder / "out.blif").read_text()


def _read_blif(circuit: Circuit, blif: str, leaves: list[int]) -> list[int]:
    """ABC may rename the inputs and outputs, but keeps their order."""
    signals: dict[str, int] = {}
    outputs: list[str] = []
    for line in blif.replace("\\\n", " ").splitlines():
        keyword, *words = line.split() or [""]
        if keyword == ".inputs":
            signals |= {name: 2 * node for name, node in zip(words, leaves, strict=True)}
        elif keyword == ".outputs":
            outputs = words
        elif keyword == ".barbuf":
            signals[words[1]] = signals[words[0]]
        elif keyword == ".gate":
            cell, (*inputs, output) = words[0], (pin.split("=")[1] for pin in sorted(words[1:]))
            args = tuple(signals[name] for name in inputs)
            if cell in _CELLS:
                signals[output] = circuit.gate(Op[cell], args)
            else:
                signals[output] = (args[0] if args else FALSE) ^ (TRUE * (cell in ("NOT", "ONE")))
    return [signals[name] for name in outputs]
