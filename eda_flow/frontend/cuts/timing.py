"""What an SDC calls the parts that are cut out, and how the ports for their pins are timed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evoharness.eda_flow.constraints.constraints import Constraints, Point, PortDelay
from evoharness.eda_flow.frontend.cuts.cut import Cut
from evoharness.eda_flow.frontend.cuts.flat import Flat
from evoharness.eda_flow.frontend.module import read_module
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.verilog import flattened


@dataclass
class CutNames:
    registers: dict[str, str | None] = field(default_factory=dict)
    """Each bit of a register or a latch, and each memory, with the port of its clock."""
    macro_pins: list[Point] = field(default_factory=list)
    owners: dict[str, list[str]] = field(default_factory=dict)
    """For an added port, which of those each of its bits stands for."""


def name_cuts(whole: Flat, cuts: Sequence[Cut], ports: Sequence[Port]) -> CutNames:
    """`ports` are those of what remains."""
    wires = {w.name: w for w in read_module(whole.as_json().encode(), whole.whole.top, []).wires}
    macros = {part.name: part for part in whole.parts if part.is_macro}
    widths, names = {port.name: port.width for port in ports}, CutNames()
    for cut in cuts:
        if cut.kind == "memory":
            names.registers[memory := f"{cut.name}[*][*]"] = cut.clock
            names.owners |= {port: [memory] * widths[port] for port in cut.ports}
        elif cut.kind in ("register", "latch") and cut.name in wires:
            names.registers |= dict.fromkeys(bits := wires[cut.name].bit_names(), cut.clock)
            names.owners |= dict.fromkeys(cut.ports, bits)
        elif cut.kind == "macro":
            for pin, nets in macros[cut.name].pins.items():
                bits = [f"{cut.name}/{pin}" + f"[{i}]" * (len(nets) > 1) for i in range(len(nets))]
                drives = (pin, 0) in macros[cut.name].outputs
                names.macro_pins += [Point("output" if drives else "data", bit) for bit in bits]
                wanted = flattened(f"cut_{cut.name}_{pin}")
                names.owners |= {port: bits for port in cut.ports if flattened(port) == wanted}
    # A port that has only some of the bits stands for none, and so gets no exception.
    names.owners = {port: bits for port, bits in names.owners.items() if len(bits) == widths[port]}
    return names


def with_cuts(
    constraints: Constraints,
    cuts: Sequence[Cut],
    ports: Sequence[Port],
    owners: Mapping[str, Sequence[str]],
) -> Constraints:
    """A pin is timed as a register's on its part's clock, and a pad's driver as the pad."""
    times, by_name = constraints.times, {port.name: port for port in ports}
    delays: dict[str, dict[str, PortDelay]] = {"input": {}, "output": {}}
    for cut in cuts:
        clock = constraints.clock_at(cut.clock) if cut.clock else constraints.clock.name
        for port in (by_name[name] for name in (*cut.ports, *cut.controls)):
            ns = times.clock_to_output_ns if port.direction == "input" else times.setup_ns
            for place, bit in enumerate(port.bit_names()):
                owner = owners[port.name][place] if port.name in owners else ""
                delay = PortDelay(clock, cut.falling, ns, register=owner)
                if cut.kind == "pad" and cut.name in by_name:
                    pads = by_name[cut.name].bit_names()
                    delay = constraints.output_delays(pads[place * len(pads) // port.width])[0]
                delays[port.direction][bit] = delay
    return constraints.with_cut_ports(delays["input"], delays["output"])
