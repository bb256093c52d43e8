"""Has ABC restructure the logic between the registers."""

import copy
import functools
import itertools
import operator
from collections.abc import Mapping
from dataclasses import replace

from evoharness.eda_flow.logic.aig import FALSE
from evoharness.eda_flow.logic.formats import read_mapped_blif
from evoharness.eda_flow.rewrites.circuit import GATE_DELAY_PS, Circuit, NotApplicable, Op
from evoharness.eda_flow.rewrites.passes.move import Move, Request
from evoharness.eda_flow.rewrites.simulation import (
    known_after_power_up,
    loses_known_outputs,
    resets_of,
)
from evoharness.eda_flow.tools.abc import run_abc
from evoharness.eda_flow.tools.process import ToolError

_BALANCE = "&st; &dch; &if -g -K {} -C {}; "
_LARGE_GATES = 3000
_COLLAPSED_INPUTS = 24
_SLOW_SHARE = 0.9
_CPU_LIMIT_S = 30
_COLLAPSE_CPU_S = 4
"""Collapsing ends soon, or meets a multiplier and goes on for minutes."""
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

CLEAN_UP = Move(
    "clean_up",
    "micro_optimization",
    "Share equal logic and drop redundant gates with ABC, at no more depth",
    "abc",
)
SHALLOW_LOGIC = Move(
    "shallow_logic",
    "logic_restructure",
    "Restructure all logic for the least depth with ABC",
    "abc",
    cures=("control", "deep"),
    long_shot=True,
)
COLLAPSE_LOGIC = Move(
    "collapse_logic",
    "logic_restructure",
    "Build each function of up to 24 signals afresh from its truth table, with ABC",
    "collapse",
    cures=("control", "deep", "loop"),
)


def resynthesise(circuit: Circuit, move: Move, request: Request) -> Circuit:
    """ABC maps onto this package's own gates and delays, so retiming can follow."""
    reset, cache = resets_of(request.headroom.design), request.cache
    ends = {*circuit.output_signals(), *(r.d for r in circuit.registers.values())}
    roots = sorted({signal >> 1 for signal in ends if circuit.operands[signal >> 1]})
    if move == COLLAPSE_LOGIC:
        supports, latest_ps = _supports(circuit), max(circuit.arrival_ps)
        roots = [node for node in roots if supports[node].bit_count() <= _COLLAPSED_INPUTS]
        if not any(circuit.arrival_ps[node] >= _SLOW_SHARE * latest_ps for node in roots):
            raise NotApplicable(f"all of the slowest logic reads over {_COLLAPSED_INPUTS} signals")
    if not roots:
        return circuit
    leaves = [node for node in circuit.live() if node and not circuit.operands[node]]
    blif, script = _write_blif(circuit, leaves, roots), _script(move, len(circuit), request.quick)
    limit_s = _COLLAPSE_CPU_S if move == COLLAPSE_LOGIC else _CPU_LIMIT_S
    key = [blif, script, limit_s]
    if not (mapped := cache.get("rewrites.abc", key, str, lambda: _mapped(blif, script, limit_s))):
        raise NotApplicable(f"ABC needs over {limit_s} CPU-seconds for it")
    results = read_mapped_blif(mapped, [2 * n for n in leaves], functools.partial(_gate, circuit))
    made = {2 * node: signal for node, signal in zip(roots, results, strict=True)}
    new = _rewired(circuit, made)
    if not loses_known_outputs(circuit, new, reset, cache):
        return new
    # ABC knows nothing of X. The old logic stays wherever the new lets more of it through.
    known = known_after_power_up(circuit, [*made, *made.values()], reset, cache)
    lost = known[:, : len(made)] & ~known[:, len(made) :]
    return _rewired(circuit, {s: made[s] for i, s in enumerate(made) if not lost[:, i].any()})


def _script(move: Move, gates: int, quick: bool) -> str:
    if move == CLEAN_UP:
        return "ifraig; resub" if gates > _LARGE_GATES else "ifraig; dc2 -b -l; resub -K 8; dch"
    if move == COLLAPSE_LOGIC:
        return f"collapse -B 20000; strash; dc2 -b; &get; {_BALANCE.format(6, 8) * 3} &put; dch"
    if quick:
        return f"&get; {'&st; &dch -C 50; &if -g -K 6 -C 8; ' * 3} &put"
    if gates > _LARGE_GATES:
        return f"&get; {_BALANCE.format(6, 8)} &put"
    return f"if -K 10; mfs2; strash; dc2 -b; &get; {_BALANCE.format(8, 16) * 3} &put; dch"


def _supports(circuit: Circuit) -> list[int]:
    """For each node, a mask of the inputs and registers that it reads."""
    supports: list[int] = []
    leaves = itertools.count()
    for args in circuit.operands:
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
        op, args = circuit.ops[node], circuit.operands[node]
        if args:
            lines.append(" ".join([".names", *(f"i{arg >> 1}" for arg in args), f"i{node}"]))
            for cube in _COVERS[op]:
                pairs = zip(cube, args, strict=True)
                lines.append("".join(c if c == "-" else str(int(c) ^ (a & 1)) for c, a in pairs))
                lines[-1] += " 1"
    return "\n".join([*lines, *(f".names i{n} o{n}\n1 1" for n in roots), ".end\n"])


def _mapped(blif: str, script: str, cpu_limit_s: int) -> str:
    """Empty if time runs out, so that the cache keeps that too."""
    cells = [
        *((name, *cell, GATE_DELAY_PS[Op[name]]) for name, cell in _CELLS.items()),
        ("NOT", 0.01, "!a", 0.01),
        ("BUF", 0.01, "a", 0.01),
    ]
    library = "GATE ZERO 0 y=CONST0;\nGATE ONE 0 y=CONST1;\n" + "".join(
        f"GATE {name} {area} y={function}; PIN * UNKNOWN 1 999 {delay} 0 {delay} 0\n"
        for name, area, function, delay in cells
    )
    run = run_abc(
        f"read_genlib gates.genlib; read_blif in.blif; strash; {script}; map; topo; "
        "write_blif out.blif",
        {"in.blif": blif, "gates.genlib": library},
        cpu_limit_s,
    )
    if run.timed_out:
        return ""
    if run.returncode < 0:
        raise ToolError(f"ABC failed with status {run.returncode}: {run.output[-500:]}")
    if "out.blif" not in run.written:
        raise NotApplicable(f"ABC gave up: {' '.join(run.output.split())[-200:]}")
    return run.written["out.blif"].decode()


def _gate(circuit: Circuit, cell: str, pins: dict[str, int]) -> int:
    args = tuple(pins[pin] for pin in sorted(pins))
    if cell in _CELLS:
        return circuit.gate(Op[cell], args)
    return (args[0] if args else FALSE) ^ (cell in ("NOT", "ONE"))
