"""A design's registers as written: their marks, what each takes, and what reads it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic_core import from_json

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate_baseline, lower
from evoharness.eda_flow.frontend.marks import is_mark
from evoharness.eda_flow.frontend.module import Module
from evoharness.eda_flow.frontend.ports import Bit, bits_of
from evoharness.eda_flow.frontend.wiring import ONE, ZERO, wiring_of
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig
from evoharness.eda_flow.logic.walks import CombinationalLoop
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools.process import ToolError
from evoharness.eda_flow.tools.yosys import run_yosys

_CPU_LIMIT_S = 60
_SCRIPT = Path(__file__).with_suffix(".ys")
_MOST_RESET_STAGES = 16

Scopes = dict[str, set[str]]
"""The marks that cover all registers whose names have a prefix."""


@dataclass(frozen=True)
class Register:
    """One flip-flop. All but its names are literals of the graph."""

    word: str
    """The flattened name of its declaration, such as `u.s1`."""
    position: int
    """In that word, from the least significant bit."""
    marks: frozenset[str]
    data: int
    controls: tuple[int, ...]
    """Each sets or clears it asynchronously while it is true."""
    forced: tuple[int, ...]
    """The value that each control gives it."""


def read_registers(design: Design, source: Elaborated, cache: Cache) -> "RegisterGraph":
    """For a source that has passed the gate's check of form."""

    def read() -> tuple[Module, Scopes]:
        return lower(source, _SCRIPT, _CPU_LIMIT_S), _marked_scopes(source)

    return RegisterGraph(design, *cache.get("registers", source.rtlil, tuple[Module, Scopes], read))


def baseline_has_initial_values(design: Design, cache: Cache) -> bool:
    def find() -> bool:
        return read_registers(design, elaborate_baseline(design, cache), cache).has_initial_values

    return cache.get("initial_values", design.contract, bool, find)


class RegisterGraph:
    """An input's bit or a register goes by its variable in `aig`."""

    def __init__(self, design: Design, module: Module, scopes: Scopes) -> None:
        wiring = wiring_of(module)
        self.aig, self.ports = Aig(), module.ports
        nets = [*bits_of(module.ports, "input"), *wiring.flops]
        variables = dict(zip(nets, self.aig.variables(len(nets)), strict=True))
        self.literals = defaultdict[Bit, int](lambda: self.aig.variables(1)[0])
        """Of each net. One that is undefined is a variable too."""
        self.literals.update({ZERO: FALSE, ONE: TRUE, **variables})
        try:
            wiring.build_gates(self.aig, self.literals, self.literals.__getitem__)
        except CombinationalLoop:
            raise Refusal("structure", "The design has a combinational loop.") from None
        self.outputs = [self.literals[net] for net in bits_of(module.ports, "output")]
        self.names = {v: wiring.names.get(net, f"${net}") for net, v in variables.items()}
        self.aliases = {
            name: variables[net]
            for wire in module.wires
            for net, name in zip(wire.bits, wire.bit_names(), strict=True)
            if net in variables
        }
        """The variable behind every name that the source has for one."""

        inputs = {port.name: variables.get(port.bits[0], FALSE) for port in module.ports}
        self.reset = inputs[design.reset.name] if design.reset else None
        self._idle_level = int(design.reset is not None and design.reset.active_low)
        declared = {
            net: (wire.name, position, _marks(wire.attributes))
            for wire in module.wires
            if "register" in wire.attributes
            for position, net in enumerate(wire.bits)
        }
        on_block = {net: _marks(cell.attributes) for cell in module.cells for net in cell.result}
        registers, roots = {}, list(self.outputs)
        for net, flop in wiring.flops.items():
            word, position, marks = declared.get(net, (f"${net}", 0, set()))
            roots += [variables[net]] if marks else []
            around = [outer for prefix, outer in scopes.items() if word.startswith(prefix)]
            registers[variables[net]] = Register(
                word,
                position,
                frozenset(marks.union(on_block[net], *around) if net in declared else ()),
                self.literals[flop.data],
                tuple(self.literals[o.control] ^ (not o.active_high) for o in flop.overrides),
                tuple(self.literals[o.value] for o in flop.overrides),
            )
        self.used = self._reach(self.outputs, registers)
        """The inputs and registers that an output depends on."""
        self.has_initial_values = any(variables.get(net) in self.used for net in wiring.initial)
        kept = self._reach(roots, registers)
        self.registers = {v: register for v, register in registers.items() if v in kept}
        """Those that an output, or a register with a mark on its declaration, depends on."""

    def support(self, literal: int) -> list[int]:
        """The variables that a register's pin or an output reads."""
        return [2 * node for node in _set_bits(self._masks[literal >> 1])]

    def readers(self, variable: int) -> list[int]:
        """The registers that read it, on any pin but the clock."""
        return [v for v, mask in self._register_masks.items() if mask >> (variable >> 1) & 1]

    def reaches_output(self, variable: int) -> bool:
        """Within the cycle."""
        return any(self._masks[output >> 1] >> (variable >> 1) & 1 for output in self.outputs)

    def substituted(self, literal: int, values: Mapping[int, int]) -> int:
        """What `literal` becomes if each of these nodes, by its plain literal, has a new value."""
        return self.aig.copy_cone(literal, self.aig, values)

    @cached_property
    def resets(self) -> dict[int, int]:
        """The reset port and the registers that only follow it, with their values out of reset."""
        if self.reset is None:
            return {}
        idle = {self.reset: self._idle_level}
        for _ in range(_MOST_RESET_STAGES):
            others, known = ~_mask(idle), len(idle)
            for variable, register in self.registers.items():
                if variable not in idle and not self._register_masks[variable] & others:
                    value = self.substituted(register.data, idle)
                    if register.data > TRUE or set(register.forced) - {value}:
                        idle[variable] = value
            if len(idle) == known:
                break
        return idle

    @cached_property
    def sources(self) -> dict[int, int]:
        """For each register with no logic before it but resets, the input or register it takes.

        The first stage of a reset synchroniser takes a constant, and counts as taking the reset.
        """
        others, sources = ~_mask(self.resets), {}
        for variable, register in self.registers.items():
            if variable in self.resets:
                reads = self.support(register.data) or self.aig.support(register.controls)
                stages = [v for v in reads if v != self.reset] or reads
                if len(stages) == 1:
                    sources[variable] = stages[0]
            elif (self._masks[register.data >> 1] & others).bit_count() == 1:
                taken = self.substituted(register.data, self.resets)
                if taken in self.names and taken != variable:
                    sources[variable] = taken
        return sources

    @property
    def has_driven_controls(self) -> bool:
        """Whether a register drives any set or clear pin."""
        controls = {c for register in self.registers.values() for c in register.controls}
        return any(v in self.registers for v in self.aig.support(controls))

    @cached_property
    def _masks(self) -> list[int]:
        """For each node, a bit for each variable's node that it reads."""
        masks: list[int] = []
        for node, operands in enumerate(self.aig.operands):
            if operands:
                masks.append(masks[operands[0] >> 1] | masks[operands[1] >> 1])
            else:
                masks.append(1 << node if node else 0)
        return masks

    @cached_property
    def _register_masks(self) -> dict[int, int]:
        masks = dict.fromkeys(self.registers, 0)
        for variable, register in self.registers.items():
            for pin in (register.data, *register.controls):
                masks[variable] |= self._masks[pin >> 1]
        return masks

    def _reach(self, roots: list[int], registers: Mapping[int, Register]) -> set[int]:
        reached: set[int] = set()
        seen: set[int] = set()
        while found := self.aig.support(roots, seen):
            reached.update(found)
            behind = [registers[v] for v in found if v in registers]
            roots = [pin for register in behind for pin in (register.data, *register.controls)]
        return reached


def _mask(variables: Iterable[int]) -> int:
    return sum(1 << (variable >> 1) for variable in variables)


def _set_bits(mask: int) -> Iterator[int]:
    while mask:
        yield (top := mask.bit_length() - 1)
        mask ^= 1 << top


def _marks(attributes: Iterable[str]) -> set[str]:
    return set(filter(is_mark, attributes))


def _marked_scopes(source: Elaborated) -> Scopes:
    """The marks on modules, instances and memories, which their registers do not inherit."""
    if not any(map(is_mark, re.findall(r"\w+", source.text))):
        return {}
    steps = f"read_rtlil design.il; script {_SCRIPT.name} :flat; write_json out.json"
    files = {"design.il": source.rtlil, _SCRIPT.name: _SCRIPT.read_text()}
    run = run_yosys(steps, files, _CPU_LIMIT_S)
    if run.returncode != 0:
        raise ToolError(f"Yosys failed with status {run.returncode}: {run.output[-500:]}")
    top = from_json(run.written["out.json"])["modules"][source.top]
    scopes = {f"{name}[": _marks(m["attributes"]) for name, m in top.get("memories", {}).items()}
    for name, cell in top["cells"].items():
        if cell["type"] == "$scopeinfo":
            # Each is named `cell_...` if it was on the instance, and else `module_...`.
            scopes[f"{name}."] = _marks(key.partition("_")[2] for key in cell["attributes"])
    return {prefix: marks for prefix, marks in scopes.items() if marks}
