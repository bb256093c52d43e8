"""Has ABC restructure the logic between the registers."""

from __future__ import annotations

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.process import run_tool, scratch
from evoharness.eda_flow.rewrites.circuit import (
    FALSE,
    GATE_DELAY_PS,
    TRUE,
    Circuit,
    NotApplicable,
    Op,
)
from evoharness.eda_flow.yosys import abc_path

SMALLER = "dc2 -b; ifraig; resub -K 8; dc2 -b; dch"
SHALLOWER = (
    "&get; "
    + "&st; &sopb -C 16 -R 1; &st; &dch; &if -g -K 6; &st; &synch2; " * 2
    + ("&if -g -K 6; &st; &put; dch")
)

_CPU_LIMIT_S = 60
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


def resynthesise(circuit: Circuit, script: str, cache: Cache) -> Circuit:
    """ABC maps onto this package's own gates and delays, so retiming can follow."""
    roots = {*circuit.output_signals(), *(r.d for r in circuit.registers.values())}
    roots_at = sorted({signal >> 1 for signal in roots if circuit.nodes[signal >> 1].args})
    if not roots_at:
        return circuit
    leaves = [node for node in circuit.live() if node and not circuit.nodes[node].args]
    blif = _write_blif(circuit, leaves, roots_at)
    mapped = cache.get("rewrites.abc", [blif, script], str, lambda: _run_abc(blif, script))
    results = zip(roots_at, _read_blif(circuit, mapped, leaves), strict=True)
    # The new logic may share gates with the old, so readers are rewired and no gate is replaced.
    new = {2 * node + flip: signal ^ flip for node, signal in results for flip in (0, 1)}
    for node, register in list(circuit.registers.items()):
        circuit.connect(2 * node, new.get(register.d, register.d))
    circuit.outputs = {p: tuple(new.get(s, s) for s in w) for p, w in circuit.outputs.items()}
    return circuit.rebuilt()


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
        done = run_tool(argv, folder, deadline_s=10 * _CPU_LIMIT_S, cpu_limit_s=_CPU_LIMIT_S)
        if done.returncode or not (folder / "out.blif").exists():
            cause = f"over {_CPU_LIMIT_S} CPU-seconds" if done.timed_out else done.output[-200:]
            raise NotApplicable(f"ABC did not finish: {cause.strip()}")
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
