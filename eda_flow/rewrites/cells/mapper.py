"""Has ABC restructure some gates of a circuit, and map them to the library's by their delays."""

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.frontend.kept_gates import expression_of
from evoharness.eda_flow.logic.aig import FALSE, TRUE
from evoharness.eda_flow.logic.formats import read_mapped_blif
from evoharness.eda_flow.logic.tables import cover
from evoharness.eda_flow.rewrites.circuit import GATE_TABLES, Circuit, NotApplicable
from evoharness.eda_flow.technology.cells import Cell, Role
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.tools.abc import run_abc
from evoharness.eda_flow.tools.process import Files

_ROLES = (Role.BUFFER, Role.INVERTER, Role.XOR, Role.MUX, Role.GATE)
_CPU_LIMIT_S, _GATES_PER_EXTRA_S = 3, 200
_CACHED_GATES = 1000
"""Steps that differ only in their settings share many mappings. A small one is soon made again."""
_SLOWER_EDGE = 0.75
_AND_DELAY = 17
"""Of one level of two-input ANDs once they are mapped. ABC's times are Nangate45's picoseconds."""


@dataclass(frozen=True)
class Window:
    """Gates of a circuit, with the times at their borders."""

    nodes: Collection[int]
    roots: list[int]
    """The literals of those that anything else reads."""
    arrival_ns: Mapping[int, float] = field(default_factory=dict)
    """By node, of what they read."""
    spare_ns: Mapping[int, float] = field(default_factory=dict)
    """How much later each root may come. With none, they are wanted when the slowest can come."""


def map_window(
    circuit: Circuit,
    window: Window,
    script: str,
    load: float,
    technology: Technology,
    cache: Cache,
) -> dict[int, int]:
    """Adds cells to the circuit, and gives the new literal of each root.

    Each cell is taken to drive `load` of the smallest inverters.
    """
    leaves = sorted(
        {arg >> 1 for node in window.nodes for arg in circuit.operands[node]}.difference(
            window.nodes
        )
    )
    times = _times(circuit, window, leaves, technology, load) if window.arrival_ns else []
    files = {
        "in.blif": _blif(circuit, window, leaves, times),
        "gates.genlib": _genlib(technology, load),
    }
    cpu_s = _CPU_LIMIT_S + len(window.nodes) // _GATES_PER_EXTRA_S
    if len(window.nodes) < _CACHED_GATES:
        blif = _mapped(files, script, cpu_s)
    else:
        blif = cache.get(
            "rewrites.mapping", [files, script], str, lambda: _mapped(files, script, cpu_s)
        )
    cells = technology.library.cells

    def gate(name: str, pins: dict[str, int]) -> int:
        if not pins:
            return TRUE if name == "_const1_" else FALSE
        args, table = tuple([pins[pin] for pin in cells[name].inputs]), cells[name].truth_tables[0]
        return circuit.cell(table, args) if len(args) > 1 else args[0] ^ int(table[0])

    made = read_mapped_blif(blif, [2 * n for n in leaves], gate)
    return dict(zip(window.roots, made, strict=True))


def _mapped(files: Files, script: str, cpu_s: int) -> str:
    commands = f"read_genlib gates.genlib; read_blif -n in.blif; strash; {script}; topo"
    run = run_abc(f"{commands}; write_blif out.blif", files, cpu_s)
    if run.returncode or "out.blif" not in run.written:
        raise NotApplicable("ABC ran out of time" if run.timed_out else "ABC gave up")
    return run.written["out.blif"].decode()


def _times(
    circuit: Circuit, window: Window, leaves: list[int], technology: Technology, load: float
) -> list[str]:
    """ABC knows no loads, so a root is required by when it arrives in ABC's own model."""
    delays, per_ns = _delays(technology, load), 1000 / technology.delay_scale
    given = {node: per_ns * window.arrival_ns[node] for node in leaves}
    inverter, arrivals = delays["10"][1][0], dict(given)
    for node in sorted(window.nodes):
        pins = zip(circuit.operands[node], delays[circuit.tables[node]][1], strict=True)
        arrivals[node] = max([arrivals[a >> 1] + inverter * (a & 1) + own for a, own in pins])
    times = {f".input_arrival i{node}": time for node, time in given.items()}
    for root, spare_ns in window.spare_ns.items():
        now = arrivals[root >> 1] + inverter * (root & 1)
        times[f".output_required o{root}"] = max(1, now + per_ns * spare_ns)
    lines = [f"{what} {time:.0f} {time:.0f}" for what, time in times.items()]
    return [f".and_gate_delay {_AND_DELAY}", ".default_input_arrival 0 0", *lines]


def _blif(circuit: Circuit, window: Window, leaves: list[int], times: list[str]) -> str:
    lines = [
        ".model logic",
        ".inputs " + " ".join([f"i{node}" for node in leaves]),
        ".outputs " + " ".join([f"o{root}" for root in window.roots]),
        *times,
    ]
    for node in sorted(window.nodes):
        args, table = circuit.operands[node], circuit.tables.get(node)
        lines.append(f".names {' '.join([f'i{arg >> 1}' for arg in args])} i{node}")
        lines.append(_rows(table or GATE_TABLES[circuit.ops[node]], tuple([a & 1 for a in args])))
    lines += [f".names i{root >> 1} o{root}\n{1 - root % 2} 1" for root in window.roots]
    return "\n".join([*lines, ".end\n"])


@functools.cache
def _rows(table: str, flips: tuple[int, ...]) -> str:
    cubes, inverted = (("11-", "0-1"), False) if table == "01010011" else cover(table)
    rows = (zip(cube, flips, strict=True) for cube in cubes)
    flipped = ("".join(c if c == "-" else str(int(c) ^ flip) for c, flip in row) for row in rows)
    return "\n".join(f"{cube} {int(not inverted)}" for cube in flipped)


@functools.cache
def _delays(technology: Technology, load: float) -> dict[str, tuple[Cell, list[float]]]:
    """By truth table, the smallest cell that can be written, with a delay for each pin."""
    library, found = technology.library, {}
    inverter = library.with_role(Role.INVERTER)[0]
    own_ff, drive = inverter.inputs_ff[0], inverter.arcs[0].ns_per_ff
    for cell in reversed(library.usable):
        if cell.role in _ROLES and (len(cell.inputs) == 1 or expression_of(cell.truth_tables[0])):
            delays = []
            for arc, pin_ff in zip(cell.arcs, cell.inputs_ff, strict=True):
                edges = (
                    e.intrinsic_ns + e.ns_per_ff * load * own_ff for e in (arc.falling, arc.rising)
                )
                faster_ns, slower_ns = sorted(edges)
                # A path tends to meet the slower edge, and a large pin slows its driver down.
                ns = faster_ns + _SLOWER_EDGE * (slower_ns - faster_ns) + drive * (pin_ff - own_ff)
                delays.append(1000 * ns / technology.delay_scale)
            found[cell.truth_tables[0]] = cell, delays
    return found


@functools.cache
def _genlib(technology: Technology, load: float) -> str:
    cells = _delays(technology, load)
    lines = ["GATE _const0_ 0 y=CONST0;", "GATE _const1_ 0 y=CONST1;"]
    for cell, delays in cells.values():
        area = cell.area_um2 / cells["10"][0].area_um2
        lines.append(f"GATE {cell.name} {area:.3f} {cell.outputs[0]}={_formula(cell)};")
        for pin, delay in zip(cell.inputs, delays, strict=True):
            lines.append(f"PIN {pin} UNKNOWN 1 999 {delay:.1f} 0 {delay:.1f} 0")
    return "\n".join([*lines, ""])


def _formula(cell: Cell) -> str:
    cubes, inverted = cover(cell.truth_tables[0])
    pairs = (zip(cube, cell.inputs, strict=True) for cube in cubes)
    terms = ("*".join("!" * (c == "0") + pin for c, pin in row if c != "-") for row in pairs)
    return f"{'!' * inverted}({'+'.join(terms)})"
