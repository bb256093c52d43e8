"""Takes out what is not logic between plain registers, and adds a port for each of its pins.

What remains has one clock and one reset. If a candidate's remainder matches the baseline's for any
values on the added inputs, and the parts cut out are the same, so are the whole designs.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.cuts.clocks import Clocks
from evoharness.eda_flow.frontend.cuts.cut import Cut, Kind
from evoharness.eda_flow.frontend.cuts.flat import CONTROL_PINS, Flat, Node, Part
from evoharness.eda_flow.frontend.ports import Bit
from evoharness.eda_flow.logic.walks import CombinationalLoop, post_order
from evoharness.eda_flow.refusal import Refusal

MAX_MEMORY_BITS = 8192
"""A memory of up to this size can be taken as registers or as logic."""
_REGISTER_FILE_BITS = 2048
"""One that is written, and is larger than this, is more likely a RAM."""


def cut_out(flat: Flat, design: Design) -> list[Cut]:
    """Edits `flat`."""
    return _Cutter(flat, design).run()


class _Cutter:
    def __init__(self, flat: Flat, design: Design) -> None:
        self.flat, self.design, self.names = flat, design, flat.names()
        self.inputs = flat.port_bits("input", "inout")
        self.clock = flat.ports[design.clock]["bits"][0] if design.clock in flat.ports else None
        self.cuts: list[tuple[Cut, list[Bit]]] = []
        """Each with the bits whose gates belong to its form, which is not complete yet."""
        self.gone: set[Part] = set()

    def run(self) -> list[Cut]:
        flat = self.flat
        self.pads()
        self.clocks, live = Clocks(flat), flat.live()
        self.state([part for part in flat.parts if part.is_state], live)
        for name in sorted(flat.memory_ports):
            self.memory(name, flat.memory_ports[name], live)
        self.macros(sorted((p for p in flat.parts if p.is_macro), key=lambda part: part.name))
        self.clocked_outputs()
        cuts = [self.completed(cut, controls) for cut, controls in self.cuts]
        flat.parts = [part for part in flat.parts if part not in self.gone]
        flat.index()
        return cuts + self.clock_as_data()

    def add(
        self,
        name: str,
        kind: Kind,
        what: str,
        *,
        drives: dict[str, list[Bit]],
        reads: dict[str, list[Bit]],
        form: object = None,
        controls: Iterable[Bit] = (),
        clocked: Sequence[Part] = (),
        bits: int = 0,
    ) -> None:
        ports = [self.flat.add_port(f"{name}_{pin}", "input", b) for pin, b in drives.items() if b]
        ports += [self.flat.add_port(f"{name}_{pin}", "output", b) for pin, b in reads.items() if b]
        clocks = {self.clocks.port_of(p.pins["CLK"][0], self.design.clock) for p in clocked}
        clock = max(clocks, key=lambda port: (port != self.design.clock, port or ""), default=None)
        falling = any(not self.clocks.edge(part)[1] for part in clocked)
        cut = Cut(name, kind, what, tuple(ports), repr(form), bits, clock, falling)
        self.cuts.append((cut, list(controls)))

    def pads(self) -> None:
        """Each driver gets an output of its own, and the readers get an input."""
        flat, pads = self.flat, self.flat.port_bits("inout")
        buses = defaultdict[str, list[Bit]](list)
        for bit, name in pads.items():
            buses[name].append(bit)
        for bit, shared in flat.drivers.items():
            if bit not in self.inputs and len(shared) > 1 and all(map(_can_release, shared)):
                buses[self.names.get(bit, ("bus", 0))[0]].append(bit)
        for name, bits in sorted(buses.items()):
            if is_port := bits[0] in pads:
                flat.ports[name]["direction"] = "input"
            else:
                bits.sort(key=lambda bit: self.names.get(bit, ("", 0)))
            drivers = [flat.drivers.get(bit, []) for bit in bits]
            driven = []
            for part, pin, index in (driver for of_bit in drivers for driver in of_bit):
                [part.pins[pin][index]] = flat.fresh(1)
                driven.append(part.pins[pin][index])
            what = "an inout port" if is_port else "a three-state bus"
            drives, form = {} if is_port else {"value": bits}, list(map(len, drivers))
            self.add(name, "pad", what, drives=drives, reads={"drive": driven}, form=form)
        flat.index()

    def state(self, parts: list[Part], live: set[Node]) -> None:
        """Registers and latches go by their words, however their blocks divide them."""
        words = defaultdict[tuple[str, str], list[tuple[int, Part, int]]](list)
        for part in parts:
            if part in live and (what := self.oddity(part)):
                self.gone.add(part)
                for index, bit in enumerate(part.pins["Q"]):
                    if bit in live:
                        name, position = self.names.get(bit, ("state", 0))
                        words[name, what].append((position, part, index))
        initial = {
            bit: value
            for wire in self.flat.wires.values()
            for bit, value in zip(
                wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False
            )
        }
        for (name, what), members in sorted(words.items()):
            members.sort(key=lambda member: member[0])
            pins = [_slice(part, index) for _, part, index in members]
            self.add(
                name,
                "register" if members[0][1].is_register else "latch",
                what,
                drives={"q": [of_bit["Q"] for of_bit in pins]},
                reads={"d": [of_bit["D"] for of_bit in pins if "D" in of_bit]},
                form=[
                    (n, *_settings(p, i), initial.get(p.pins["Q"][i], "x")) for n, p, i in members
                ],
                controls=(of_bit[pin] for of_bit in pins for pin in CONTROL_PINS if pin in of_bit),
                clocked=[part for _, part, _ in members if part.is_register],
                bits=len(members),
            )

    def oddity(self, part: Part) -> str | None:
        """What keeps it from being a plain register."""
        if not part.is_register:
            return "a latch"
        if clocking := self.clocking(part):
            return f"a register {clocking}"
        if "z" in part.parameters.get("ARST_VALUE", ""):
            return "a register that is reset to Z"
        reset = self.design.reset
        allowed = (
            self.flat.ports.get(reset.name, {}).get("bits", ())
            if reset and reset.asynchronous
            else None
        )
        controls = part.inputs(pin for pin in CONTROL_PINS if pin not in ("CLK", "AD"))
        if not any(isinstance(bit, int) for bit in controls):
            return None
        loads = zip(part.pins.get("AD", ()), part.pins["Q"], strict=False)
        if any(isinstance(loaded, int) and loaded != held for loaded, held in loads):
            return "a register with an asynchronous load"
        if allowed is None or self.clocks.control_sources(part, self.design.clock) - {*allowed}:
            return "a register with another asynchronous reset"
        return None

    def clocking(self, part: Part) -> str | None:
        if self.clocks.is_plain(part, self.design.clock):
            return None
        bit, _ = self.clocks.edge(part)
        if bit == self.clock:
            return "on the falling edge"
        return (
            f"on the clock {self.inputs[bit]}"
            if bit in self.inputs
            else "on a gated or derived clock"
        )

    def memory(self, name: str, parts: list[Part], live: set[Node]) -> None:
        """A word that is read depends on its address within the cycle, by way of its parity."""
        flat = self.flat
        shape = {key: flat.memories[name][key] for key in ("width", "start_offset", "size")}
        reads = [part for part in parts if part.outputs and part in live]
        writes = [part for part in parts if part.kind.startswith("$memwr")]
        waits = self.design.max_latency or self.design.settle_cycles
        bits, most = shape["width"] * shape["size"], MAX_MEMORY_BITS
        if writes and not waits:
            most = _REGISTER_FILE_BITS
        if reads and bits <= most and not any(map(self.clocking, writes)):
            return
        self.gone.update(parts)
        del flat.memories[name]
        if not reads:
            return
        stored = {f"data{n}": flat.fresh(len(part.pins["DATA"])) for n, part in enumerate(reads)}
        pins = {f"address{n}": part.pins["ADDR"] for n, part in enumerate(reads)}
        for part, word in zip(reads, stored.values(), strict=True):
            flat.add_logic("$reduce_xor", part.pins["ADDR"], (), parity := flat.fresh(1))
            flat.add_logic("$xor", word, parity * len(word), part.pins["DATA"])
        for n, part in enumerate(writes):
            pins |= {f"write{n}_{pin.lower()}": part.pins[pin] for pin in ("EN", "ADDR", "DATA")}
        contents = [part.pins for part in parts if part.kind.startswith("$meminit")]
        self.add(
            name,
            "memory",
            f"a memory of {shape['size']:,} words of {shape['width']} bits",
            drives=stored,
            reads=pins,
            form=[shape, contents, [(p.rising, p.parameters.get("PRIORITY_MASK")) for p in writes]],
            controls=(part.pins["CLK"][0] for part in writes),
            clocked=writes,
            bits=bits,
        )

    def macros(self, parts: list[Part]) -> None:
        self.gone.update(parts)
        for part in parts:
            pins = sorted(part.pins)
            driven = {
                pin: [b for i, b in enumerate(part.pins[pin]) if (pin, i) in part.outputs]
                for pin in pins
            }
            clocks = [bit for bit in part.inputs(pins) if self.reads_clock(bit)]
            taken = self.flat.port_bits("input")
            module = re.sub(r"^\$paramod[^\\]*\\([^\\]+).*", r"\1", part.kind).partition("$")[0]
            self.add(
                part.name,
                "macro",
                f"an instance of {module}, which has no source",
                drives={
                    pin: [b for b in dict.fromkeys(bits) if b not in taken]
                    for pin, bits in driven.items()
                },
                reads={pin: [b for b in part.inputs([pin]) if b not in clocks] for pin in pins},
                form=[part.kind, part.parameters, [(pin, len(part.pins[pin])) for pin in pins]],
                controls=[*clocks, *(bit for bits in driven.values() for bit in bits)],
            )

    def reads_clock(self, bit: Bit) -> bool:
        return self.clock in self.flat.leaves([bit])

    def clocked_outputs(self) -> None:
        """An output that the clock reaches is a clock itself, which a glitch would spoil."""
        own = [(n, p["bits"]) for n, p in self.flat.ports.items() if p["direction"] == "output"]
        added = {port for cut, _ in self.cuts if cut.kind != "pad" for port in cut.ports}
        for name, bits in own:
            if name not in added and self.clock in self.flat.leaves(bits):
                clocks = filter(self.reads_clock, bits)
                self.add(
                    name,
                    "clock",
                    "an output made from the clock",
                    drives={},
                    reads={},
                    controls=clocks,
                )

    def completed(self, cut: Cut, controls: list[Bit]) -> Cut:
        """With a digest of the gates behind `controls`, and a port for their registers."""
        flat, registers = self.flat, list[Bit]()
        ports = (
            (n, port["bits"]) for n, port in flat.ports.items() if port["direction"] == "input"
        )
        digests: dict[Node, str] = {b: f"{n}[{i}]" for n, bits in ports for i, b in enumerate(bits)}

        def operands(node: Node) -> list[Node]:
            return [*flat.operands(node)] if node not in digests and flat.is_computed(node) else []

        try:
            for node in post_order(list[Node](controls), operands):
                behind = [digests[operand] for operand in operands(node)]
                if isinstance(node, Part):
                    digests[node] = _digest([node.kind, node.parameters, behind])
                elif behind:
                    drivers = [(p.kind, pin, index) for p, pin, index in flat.drivers[node]]
                    digests[node] = _digest([drivers, behind])
                elif node in flat.drivers and node not in digests:
                    digests[node] = f"register {len(registers)}"
                    registers.append(node)
                else:
                    digests.setdefault(node, node if isinstance(node, str) else "undriven")
        except CombinationalLoop:
            fault = f"The clock or reset of {flat.describe(cut.name)} is on a combinational loop."
            raise Refusal("structure", fault) from None
        # The gates before a set, a clear or an enable stay too, so that they are timed.
        gates = (bit for bit in dict.fromkeys(controls) if flat.is_computed(bit))
        registers += [bit for bit in gates if not self.reads_clock(bit)]
        return replace(
            cut,
            form=_digest([cut.form, [digests[bit] for bit in controls]]),
            controls=(flat.add_port(f"{cut.name}_control", "output", registers),)
            if registers
            else (),
            asynchronous=tuple(
                sorted({self.inputs[b] for b in flat.leaves(controls) if b in self.inputs})
            ),
        )

    def clock_as_data(self) -> list[Cut]:
        flat, live = self.flat, self.flat.live()
        words = [port["bits"] for port in flat.ports.values() if port["direction"] == "output"]
        clock_tree = {part.pins["CLK"][0] for part in self.clocks.clocked if part not in self.gone}
        for part in filter(live.__contains__, flat.parts):
            if clock_tree.isdisjoint(part.pins.get("Y", ())):
                words += [bits for pin, bits in part.pins.items() if pin != "CLK"]
        if not (words := [bits for bits in words if self.clock in bits]):
            return []
        [level] = flat.fresh(1)
        for bits in words:
            bits[:] = [level if bit == self.clock else bit for bit in bits]
        for name, port in flat.ports.items():
            flat.wires[name]["bits"] = port["bits"]
        port = flat.add_port(f"{self.design.clock}_level", "input", [level])
        return [Cut(f"{self.design.clock}", "clock", "read as data", (port,), "")]


def _can_release(driver: tuple[Part, str, int]) -> bool:
    part, _, index = driver
    return part.kind == "$mux" and "z" in (part.pins["A"][index], part.pins["B"][index])


def _slice(part: Part, index: int) -> dict[str, Bit]:
    """The pins of one bit of a register."""
    return {pin: bits[index % len(bits)] for pin, bits in part.pins.items()}


def _settings(part: Part, index: int) -> list[object]:
    polarities = {name: int(v, 2) for name, v in part.parameters.items() if "POLARITY" in name}
    return [part.kind, polarities, part.parameters.get("ARST_VALUE", "")[::-1][index : index + 1]]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]
