"""Writes a circuit of gates as Verilog-2005, under the source's names where they survive."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.kept_gates import kind_of, write_gate
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.tristates import RELEASED
from evoharness.eda_flow.frontend.verilog import PLAIN_NAME, escaped, masked
from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.rewrites.circuit import Circuit, Name, Op, Register

_INLINE_CHARACTERS = 40
_WORDS_PER_BLOCK = 32
_MAX_SAMPLED_NODES = 800
"""These two keep blocks short, since Yosys takes time by the square of their length."""
_ALLOW_OTHER_NAMES = "/* verilator lint_save */ /* verilator lint_off DECLFILENAME */"
_LINT_AS_BEFORE = "/* verilator lint_restore */"


class Body(NamedTuple):
    lines: list[str]
    gates: list[str]
    """The modules that those instantiate."""
    registers: dict[int, str]
    """The name of each one's node."""


def write_body(
    circuit: Circuit, design: Design, ports: Sequence[Port], source: str, taken: Iterable[str] = ()
) -> Body:
    """Of a module with these ports, which will be part of `source`."""
    writer, prefix = _Writer(circuit, design, ports, taken), design.top
    kinds = {table: kind_of(table) for table in sorted(set(circuit.tables.values()))}
    while any(f"{prefix}_{kind}" in source for kind in kinds.values()):
        prefix += "_"
    names: dict[str, str] = {}
    for table, kind in kinds.items():
        names[table] = f"{prefix}_{kind}"
        while [*names.values()].count(names[table]) > 1:
            names[table] += "_"
    sections = (
        writer.declarations(),
        writer.cells(names) if names else writer.wires(),
        writer.outputs(),
        writer.updates(),
        writer.unused(ports),
    )
    lines = [
        line
        for section in sections
        if (part := list(section))
        for line in ("", *map(_wrapped, part))
    ]
    gates = [write_gate(name, table) for table, name in names.items()]
    return Body(lines, gates, {node: writer.text[2 * node] for node in circuit.registers})


def filled(text: str, mark: str, body: Body) -> str:
    """With the body in place of the line `mark`, and its gates after that module."""
    before, _, after = text.partition(mark)
    end = re.search(r"\bendmodule\b([ \t]*:[ \t]*\w+)?", masked(after))
    assert end
    note = "// One cell each. Synthesis must keep them whole, or it maps them again for less speed."
    gates = ["", note, _ALLOW_OTHER_NAMES, *body.gates, _LINT_AS_BEFORE, ""] if body.gates else []
    return (
        before
        + "\n".join(body.lines)
        + after[: end.end()]
        + "\n".join(gates).rstrip()
        + after[end.end() :]
    )


def write_module(
    name: str, ports: Sequence[Port], comment: Iterable[str], body: Sequence[str] | None
) -> list[str]:
    """With no `body`, a black box. It shares a file with another, which Verilator must be told."""
    return [
        "",
        *(f"// {line}".rstrip() for line in comment),
        _ALLOW_OTHER_NAMES,
        f"{'(* blackbox *) ' * (body is None)}module {name} (",
        _listed([*map(_declared, ports)]),
        ");",
        *(body or ()),
        "endmodule",
        _LINT_AS_BEFORE,
    ]


def _listed(items: Sequence[str]) -> str:
    return ",\n".join(f"    {item}" for item in items)


def _declared(port: Port) -> str:
    return (
        f"{port.direction} wire {'signed ' * port.signed}{port.declared_range}{escaped(port.name)}"
    )


def _wrapped(line: str) -> str:
    if len(line) < 98:
        return f"  {line}"
    return textwrap.fill(
        f"  {line}", 100, subsequent_indent=" " * 8, break_long_words=False, break_on_hyphens=False
    )


def _joined(bits: Sequence[str]) -> str:
    return bits[0] if len(bits) == 1 else f"{{{', '.join(reversed(bits))}}}"


def _constant(bits: Sequence[bool | None]) -> str:
    return f"{len(bits)}'h{sum(bool(bit) << i for i, bit in enumerate(bits)):x}"


class _Writer:
    def __init__(
        self, circuit: Circuit, design: Design, ports: Sequence[Port], taken: Iterable[str]
    ) -> None:
        self.circuit, self.design = circuit, design
        self.taken = {design.top, *taken, *(port.name for port in ports)}
        self.text = {0: "1'b0"}
        """How to read each literal that has a name."""
        for port in ports:
            bits = port.bit_names(escaped(port.name))
            self.text.update(zip(circuit.inputs.get(port.name, ()), bits, strict=False))
        self.words: dict[str, list[int]] = {}
        """Each declared register, with its nodes."""
        self.uses = Counter(signal >> 1 for signal in circuit.output_signals())
        self.from_inputs = {signal >> 1 for signal in circuit.input_signals()}
        """The nodes that are written inside the clocked blocks."""
        for node, (op, args) in enumerate(zip(circuit.ops, circuit.operands, strict=True)):
            for signal in circuit.fanins(node):
                self.uses[signal >> 1] += 2 if op is Op.MAJORITY or not args else 1
            if any(arg >> 1 in self.from_inputs for arg in args):
                self.from_inputs.add(node)
        if len(self.from_inputs) > _MAX_SAMPLED_NODES or circuit.tables:
            self.from_inputs = set()

    def fresh(self, wanted: str) -> str:
        plain = re.sub(r"\W+_?", "_", wanted.rstrip("]"), flags=re.ASCII)
        name = base = plain if PLAIN_NAME.fullmatch(plain) else f"s{plain}"
        count = 0
        while name in self.taken:
            count += 1
            name = f"{base}_r{count if count > 1 else ''}"
        self.taken.add(name)
        return name

    def declarations(self) -> Iterator[str]:
        """Registers of one name and kind whose bits are consecutive stay a vector."""
        groups: defaultdict[tuple[str, str, bool, bool], list[tuple[int, int]]] = defaultdict(list)
        for node, register in self.circuit.registers.items():
            if register.protected:
                self.circuit.names[node] = register.protected.name
            word, bit = self.circuit.names.get(node, Name(""))
            marks = f"{register.protected.attributes} " if register.protected else ""
            groups[marks, word, register.reset is None, register.keep].append((bit or 0, node))
        # Protected registers get their names first.
        for (marks, word, _, _), members in sorted(groups.items(), key=lambda item: not item[0][0]):
            bits, nodes = zip(*sorted(members), strict=True)
            if word and len(bits) > 1 and bits == tuple(range(bits[0], bits[-1] + 1)):
                name = self.fresh(word)
                self.words[name] = list(nodes)
                self.text |= {2 * node: f"{name}[{bit}]" for bit, node in members}
                yield f"{marks.lstrip()}reg [{bits[-1]}:{bits[0]}] {self.initialised(name)};"
            else:
                names = [self.scalar(node, "r") for node in nodes]
                self.words |= {name: [node] for name, node in zip(names, nodes, strict=True)}
                self.text |= {2 * node: name for name, node in zip(names, nodes, strict=True)}
                yield f"{marks.lstrip()}reg {', '.join(map(self.initialised, names))};"

    def initialised(self, name: str) -> str:
        values = [self.circuit.registers[node].initial for node in self.words[name]]
        return name if None in values else f"{name} = {_constant(values)}"

    def scalar(self, node: int, prefix: str) -> str:
        word, bit = self.circuit.names.get(node, Name(f"{prefix}{node}"))
        return self.fresh(word if bit is None else f"{word}_{bit}")

    def wires(self) -> Iterator[str]:
        needed = set(self.circuit.cone(self.circuit.output_signals()))
        nodes = [n for n in range(len(self.circuit)) if n in needed or n not in self.from_inputs]
        return (f"wire {name} = {expression};" for name, expression in self.defined(nodes))

    def cells(self, modules: Mapping[str, str]) -> Iterator[str]:
        """An instance for each, with its output first. Synthesis makes the inverters."""
        circuit = self.circuit
        self.text |= {2 * node: self.scalar(node, "n") for node in circuit.tables}
        wires = [self.text[2 * node] for node in circuit.tables]
        yield from (f"wire {', '.join(wires[n : n + 12])};" for n in range(0, len(wires), 12))
        for signal in sorted({a for args in circuit.operands for a in args if a & 1 and a > TRUE}):
            inverse, name = self.read(signal), self.fresh(f"not{signal >> 1}")
            self.text[signal] = name
            yield f"wire {name} = {inverse};"
        for node, table in circuit.tables.items():
            pins = ", ".join(map(self.read, (2 * node, *circuit.operands[node])))
            yield f"{modules[table]} {self.fresh(f'g{node}')} ({pins});"

    def defined(self, nodes: Iterable[int]) -> Iterator[tuple[str, str]]:
        """A gate with one reader and no name is written inside that reader, while it is short."""
        for node in nodes:
            op, args = self.circuit.ops[node], self.circuit.operands[node]
            if not args:
                continue
            named = node in self.circuit.names
            as_or = op is Op.AND and not named and all(arg ^ 1 in self.text for arg in args)
            signal = 2 * node + as_or
            expression = self.expression(signal)
            self.text.pop(signal ^ 1, None)
            if self.uses[node] == 1 and not named and len(expression) <= _INLINE_CHARACTERS:
                self.text[signal] = f"({expression})"
            else:
                self.text[signal] = self.scalar(node, "n")
                yield self.text[signal], expression

    def expression(self, signal: int) -> str:
        op, args = self.circuit.ops[signal >> 1], self.circuit.operands[signal >> 1]
        a, b, *rest = (self.read(arg ^ (signal & 1)) for arg in args)
        if op is Op.MUX:
            return f"{a} ? {b} : {rest[0]}"
        if op is Op.MAJORITY:
            return f"({a} & {b}) | ({rest[0]} & ({a} | {b}))"
        return f"{a} {'^' if op is Op.XOR else '|' if signal & 1 else '&'} {b}"

    def read(self, signal: int) -> str:
        if signal == TRUE:
            return "1'b1"
        return self.text[signal] if signal in self.text else f"~{self.text[signal ^ 1]}"

    def updates(self) -> Iterator[str]:
        """Logic on the inputs goes inside its clocked block, as in most sources, unless it is long.

        A testbench that changes inputs at the clock edge would see it a cycle late through wires.
        """
        blocks: defaultdict[tuple[bool, bool, int], dict[str, list[Register]]] = defaultdict(dict)
        for position, (name, nodes) in enumerate(self.words.items()):
            word = [self.circuit.registers[node] for node in nodes]
            at_input = any(register.d >> 1 in self.from_inputs for register in word)
            part = -1 if at_input else position // _WORDS_PER_BLOCK
            blocks[word[0].reset is not None, word[0].keep, part][name] = word
        for (has_reset, keep, _), words in sorted(blocks.items()):
            opening = f"{'(* keep *) ' * keep}always @(posedge {self.design.clock}"
            if has_reset and (reset := self.design.reset):
                edge, test = ("negedge", "!") if reset.active_low else ("posedge", "")
                yield f"{opening} or {edge} {reset.name}) if ({test}{reset.name}) begin"
                for name, word in words.items():
                    yield f"  {name} <= {_constant([register.reset for register in word])};"
                opening = "end else begin"
            else:
                opening += ") begin"
            cone = self.circuit.cone(register.d for word in words.values() for register in word)
            local = dict(self.defined(sorted(self.from_inputs.intersection(cone))))
            if local:
                yield f"{opening} : {self.fresh('sample')}"
                yield f"  reg {', '.join(local)};"
                yield from (f"  {name} = {expression};" for name, expression in local.items())
            else:
                yield opening
            for name, word in words.items():
                yield f"  {name} <= {_joined([self.read(register.d) for register in word])};"
            yield "end"

    def unused(self, ports: Sequence[Port]) -> Iterator[str]:
        """Reads the input bits that nothing else does, under the name that linters excuse."""
        registers, reset, parts = self.circuit.registers.values(), self.design.reset, []
        controls = [self.design.clock] if registers else []
        controls += [reset.name] if reset and any(r.reset is not None for r in registers) else []
        for port in ports:
            word = () if port.name in controls else self.circuit.inputs.get(port.name, ())
            unread = [self.text[signal] for signal in word if not self.uses[signal >> 1]]
            parts += [escaped(port.name)] if word and len(unread) == len(word) else unread
        if parts:
            yield f"wire {self.fresh('unused')} = &{{1'b0, {', '.join(parts)}}};"

    def outputs(self) -> Iterator[str]:
        whole = {tuple(2 * node for node in nodes): name for name, nodes in self.words.items()}
        ports = dict(self.circuit.outputs)
        flags, position = dict(zip(self.circuit.released, ports.pop(RELEASED, ()), strict=True)), 0
        for port, word in ports.items():
            plain = [self.read(signal) for signal in word]
            bits = [
                f"({self.read(flags[bit])} ? 1'bz : {text})" if bit in flags else text
                for bit, text in enumerate(plain, position)
            ]
            position += len(word)
            value = whole[word] if bits == plain and word in whole else _joined(bits)
            yield f"assign {escaped(port)} = {value};"
