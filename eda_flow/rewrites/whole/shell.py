"""A top module with its header, ports and parameters, whose statements have become comments."""

import re
from collections.abc import Sequence

from pyslang import syntax

from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.slang import Node, find
from evoharness.eda_flow.frontend.sources.joined import baseline_source
from evoharness.eda_flow.frontend.verilog import PLAIN_NAME, escaped
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.defines import guard_defines
from evoharness.eda_flow.rewrites.source.edits import Span
from evoharness.eda_flow.rewrites.source.parsed import Kind, Parsed, children

Syntax = syntax.SyntaxKind
_DEFINITIONS = (
    Syntax.ParameterDeclarationStatement,
    Syntax.TypedefDeclaration,
    Syntax.FunctionDeclaration,
)
_LINE = re.compile(
    r"(?m)^[ \t]*`(?:ifn?def|elsif|else|endif|undef|define)\b(?:.*\\\n)*(?P<rest>.*)|^.+"
)


def has_plain_ports(parsed: Parsed) -> bool:
    """Whether a vector can be connected to each."""
    ports = [port for port in parsed.modules[""].symbol.portList if port.kind != Kind.InterfacePort]
    return all(
        port.kind == Kind.Port
        and port.type.isIntegral
        and not (port.type.isEnum and port.direction.name == "Out")
        for port in ports
    )


class Shell:
    def __init__(self, parsed: Parsed, ports: Sequence[Port]) -> None:
        self._parsed, self._module, self._ports = parsed, parsed.modules[""].symbol.syntax, ports
        if not (has_plain_ports(parsed) and parsed.is_written(self._module.endmodule)):
            raise NotApplicable("a port is an array or an enum, or a macro ends the top module")
        self.edits, self._members = parsed.edits(), self._kept_members()
        self.kept = " ".join(map(parsed.written, [self._module.header, *self._members]))

    def signal(self, port: Port) -> str:
        """Yosys names a signal of an interface as the module does."""
        return escaped(port.name) if self._parsed.locate(port.name) else port.name

    def filled(self, lines: Sequence[str], after: Sequence[str] = ()) -> str:
        """The source with `lines` at the end of the top module, and `after` behind it."""
        parsed, edits, module = self._parsed, self.edits, self._module
        start = parsed.span(module.header).end
        guard_defines(parsed, edits)
        edits.add_after(start, ["// The original statements are kept as comments."], "  ")
        for item in [*self._members, module.endmodule]:
            self._comment_out(Span(start, parsed.span(item).start))
            start = parsed.span(item).end
        for item in (module.header, *self._members):
            self._make_nets(item)
        edits.add_before(parsed.span(module.endmodule).start, [*self._redeclared(), *lines], "")
        if after:
            edits.add_after(parsed.span(module).end, after, "")
        return edits.result()

    def _kept_members(self) -> list[Node]:
        """Ports, parameters, what those are defined by, and definitions that an include gave."""
        parsed, members = self._parsed, list(self._module.members)
        lines = baseline_source(parsed.design).lines
        files = {line.text: line.file for line in lines}

        def file_of(node: Node) -> str | None:
            offset = parsed.span(node).start
            end = parsed.text.find("\n", offset)
            return files.get(parsed.text[parsed.text.rfind("\n", 0, offset) + 1 : end])

        kept = [
            member
            for member in members
            if member.kind in (Syntax.PortDeclaration, Syntax.PackageImportDeclaration)
            or parsed.written(member).startswith("parameter")
            or (member.kind in _DEFINITIONS and file_of(member) != file_of(self._module))
        ]
        for item in (needing := [self._module.header, *kept]):
            words = set(PLAIN_NAME.findall(parsed.written(item)))
            for member in members:
                if member.kind in _DEFINITIONS and not any(member is other for other in needing):
                    needing += [member] if words & _defined_by(member) else []
        return [member for member in members if any(member is other for other in needing)]

    def _comment_out(self, span: Span) -> None:
        text, code = (
            whole[span.start : span.end] for whole in (self._parsed.text, self._parsed.code)
        )
        if not code.strip():
            return
        margin = min(map(len, re.findall(r"\n([ \t]*)\S", code)), default=0)
        for line in _LINE.finditer(text):
            written = line[0].lstrip()
            if written and line["rest"] is None and not written.startswith("//"):
                self.edits.insert(
                    span.start + min(line.start() + margin, line.end() - len(written)), "// "
                )
        if text.rpartition("\n")[2].strip():
            self.edits.insert(span.end, "\n")

    def _make_nets(self, item: Node) -> None:
        """An instance can drive no `reg`, nor a variable that has a first value."""
        parsed = self._parsed
        for port in find(item, Syntax.ImplicitAnsiPort, Syntax.PortDeclaration):
            kind = getattr(port.header, "dataType", None)
            if kind is not None and kind.kind in (Syntax.RegType, Syntax.IntegerType):
                net = "wire" if kind.kind == Syntax.RegType else "wire signed [31:0]"
                start, end = parsed.span(kind.keyword)
                self.edits.replace(Span(start, end + parsed.text.startswith("  ", end)), net)
            for declarator in find(port, Syntax.Declarator):
                if declarator.initializer and "input" not in parsed.written(port.header):
                    value = parsed.span(declarator.initializer)
                    self.edits.replace(Span(parsed.span(declarator.name).end, value.end), "")

    def _redeclared(self) -> list[str]:
        """In the older style a second declaration gives a port its kind, and perhaps its sign."""
        kinds = Syntax.DataDeclaration, Syntax.NetDeclaration
        second = (member for member in self._module.members if member.kind in kinds)
        names = {d.name.valueText for member in second for d in children(member.declarators)}
        return [
            f"  wire {'signed ' * port.signed}{port.declared_range}{escaped(port.name)};"
            for port in self._ports
            if port.name in names
        ]


def _defined_by(member: Node) -> set[str]:
    if member.kind == Syntax.FunctionDeclaration:
        return {str(member.prototype.name).strip()}
    names = [*find(member, Syntax.Declarator, Syntax.TypeAssignment, Syntax.TypedefDeclaration)]
    return {node.name.valueText for node in names}
