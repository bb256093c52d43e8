"""What only a full SystemVerilog compiler knows of a source, from pyslang.

Yosys's own form has lost a module's parameters and its ports' types, and needs the ports of every
module that is instantiated.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pyslang import Bag, SourceManager, analysis, ast, parsing, syntax

from evoharness.eda_flow.design import Parameters
from evoharness.eda_flow.frontend.verilog import escaped, instance_of, literal
from evoharness.eda_flow.refusal import Refusal

Node = Any
"""A node of pyslang's syntax tree or elaborated design. Their classes have no common base."""

WRAPPER = "evoharness_wrapper"
_INSTANCE = "evoharness_top"
_FLAGS = (
    "AllowTopLevelIfacePorts",
    "AllowUseBeforeDeclare",
    "AllowMergingAnsiPorts",
    "IgnoreUnknownModules",
    "RelaxEnumConversions",
    "RelaxStringConversions",
    "DisableInstanceCaching",
)


class Compiled:
    """A source, elaborated as far as it is asked about. An error leaves only its own part out."""

    def __init__(self, text: str, top: str, overrides: Parameters) -> None:
        macros = parsing.PreprocessorOptions()
        macros.predefines = ["SYNTHESIS", "YOSYS"]
        self.sources = SourceManager()
        self.tree = syntax.SyntaxTree.fromText(text, self.sources, options=Bag([macros]))
        self.top: Node = self._elaborate(top, overrides, [self.tree])
        interfaces = dict(_interfaces(self.top, overrides))
        self.wrapper = wrapper_of(top, overrides, interfaces)
        if interfaces:
            wrapper = syntax.SyntaxTree.fromText(self.wrapper, self.sources, "wrapper")
            self.top = self._elaborate(WRAPPER, {}, [self.tree, wrapper]).find(_INSTANCE).body

    def _elaborate(self, top: str, overrides: Parameters, trees: list[Node]) -> Node:
        options = ast.CompilationOptions()
        options.topModules = {top}
        options.paramOverrides = [f"{n}={literal(v)}" for n, v in overrides.items() if "." not in n]
        options.flags = ast.CompilationFlags(sum(ast.CompilationFlags[name] for name in _FLAGS))
        self._compilation = ast.Compilation(Bag([options]))
        for tree in trees:
            self._compilation.addSyntaxTree(tree)
        if not (instances := self._compilation.getRoot().topInstances):
            raise Refusal(
                "interface", f"There is no module {top} with a value for every parameter."
            )
        return instances[0].body

    def parameters(self) -> dict[str, str]:
        """Those that an instance may set, in their order, each with its value as text."""
        return {p.name: _described(p) for p in self.top.parameters if not p.isLocalParam}

    def ports(self) -> dict[str, str]:
        """In their order, each with what an instance relies on."""
        return {port.name: _port_type(port) for port in self.top.portList}

    def settings(self) -> dict[str, str]:
        """By instance, its parameters' values after any `defparam`, with every digit of a real."""
        return {
            instance.hierarchicalPath.removeprefix(f"{self.top.hierarchicalPath}."): ", ".join(
                f"{parameter.name}={_described(parameter)}"
                for parameter in instance.body.parameters
            )
            for instance in find(self.top, ast.SymbolKind.Instance)
        }

    def stubs(self, *, exact: bool) -> str:
        """A black box for each module that has no source, with the ports that its instances use.

        With `exact`, a port is an output if nothing else drives its signal. Else all are inputs.
        """
        instances = find(self.top, ast.SymbolKind.UninstantiatedDef)
        defined = {definition.name for definition in self._compilation.getDefinitions()}
        if not (instances := [i for i in instances if i.definitionName not in defined]):
            return ""
        self._compilation.getAllDiagnostics()
        drivers = analysis.AnalysisManager()
        drivers.analyze(self._compilation)
        ports = defaultdict[str, dict[str, tuple[bool, int]]](dict)
        parameters = defaultdict[str, dict[str, None]](dict)
        for instance in instances:
            module = instance.definitionName
            parameters[module] |= dict.fromkeys(_parameter_names(instance))
            for index, connection in enumerate(instance.portConnections):
                name = instance.portNames[index] or f"port{index}"
                is_output, width = ports[module].get(name, (True, 1))
                if expression := getattr(connection, "expr", None):
                    is_output &= exact and _is_undriven(expression, drivers, module)
                    width = max(width, expression.type.bitstreamWidth)
                ports[module][name] = is_output, width
        return "".join(_stub(module, parameters[module], ports[module]) for module in ports)


def wrapper_of(top: str, overrides: Parameters, interfaces: Mapping[str, str]) -> str:
    """A module with one instance of the top. `interfaces` declares one for each such port."""
    connections = ", ".join(f".{escaped(name)}({escaped(name)})" for name in interfaces)
    instance = f"{instance_of(top, overrides)} {_INSTANCE} ({connections});"
    return "\n".join([f"module {WRAPPER};", *interfaces.values(), instance, "endmodule\n"])


def _interfaces(top: Node, overrides: Parameters) -> Iterator[tuple[str, str]]:
    ports = {p.name: p for p in top.portList if p.kind == ast.SymbolKind.InterfacePort}
    settings = {name: dict[str, int | str]() for name in ports}
    for name, value in overrides.items():
        port, dot, parameter = name.partition(".")
        if dot and port not in ports:
            raise Refusal("interface", f"Cannot set {name}: {port} is not an interface port.")
        if dot:
            settings[port][parameter] = value
    for name, port in ports.items():
        if port.interfaceDef:
            spans = "".join(f"[{span.left}:{span.right}]" for span in port.declaredRange or ())
            yield (
                name,
                f"{instance_of(port.interfaceDef.name, settings[name])} {escaped(name)}{spans} ();",
            )


def find(root: Node, *kinds: object) -> list[Node]:
    """The nodes of these kinds below `root`, less what a `generate` leaves out."""
    found: list[Node] = []

    def enter(block: Node) -> ast.VisitAction:
        if block.isUninstantiated:
            return ast.VisitAction.Skip
        found.extend([block] if block.kind in kinds else [])
        return ast.VisitAction.Advance

    handlers: dict[object, Callable[[Node], object]] = dict.fromkeys(kinds, found.append)
    if not isinstance(root, syntax.SyntaxNode):
        handlers |= {ast.SymbolKind.GenerateBlock: enter}
    root.visit(lookup_table=handlers)
    return found


def value_of(parameter: Node) -> str | None:
    """An integer or a string as Verilog; None for any other kind of parameter.

    A number is signed, with a spare bit where needed, so that -1 does not equal 32'hffffffff.
    """
    if parameter.kind != ast.SymbolKind.Parameter or not parameter.value:
        return None
    value, given = parameter.value, parameter.initializer
    if parameter.type.isString or (given and given.isImplicitString):
        text = str(value.convertToStr().value)
        if re.fullmatch(r"[ -~]*", text) and not re.search(r'["\\`]', text):
            return literal(text)
    if not parameter.type.isIntegral:
        return None
    if value.hasUnknown():
        bits = (str(value.value[i]) for i in reversed(range(value.value.bitWidth)))
        return f"{value.value.bitWidth}'b{''.join(bits)}"
    number = int(value.value)
    if number < 0:
        return f"-{max(32, number.bit_length()) + 1}'sd{-number}"
    return str(number) if number < 2**31 else literal(number)


def type_terms(parameter: Node, name: str, text: str) -> list[str]:
    """Of an AND that fails if a parameter with no type of its own gets a value of another type.

    Its sign counts only beside other signed values. Icarus widens a value that is computed.
    """
    if parameter.kind != ast.SymbolKind.Parameter or not parameter.type.isIntegral:
        return []
    declared, given = parameter.declaredType.typeSyntax, parameter.initializer
    if (declared is not None and str(declared).strip()) or not given or given.isImplicitString:
        return []
    width, terms = parameter.type.bitWidth, []
    if width >= 32 or given.kind == ast.ExpressionKind.IntegerLiteral:
        terms.append(f"$bits({name}) {'>=' if width >= 32 else '=='} {min(width, 32)}")
    if re.search(r"\bsigned\b", text):
        terms.append(f"{name} - {name} - 1 {'<' if parameter.type.isSigned else '>'} 0")
    return terms


def differs(parameter: Node) -> str:
    """An expression that is 0 only at the value that a parameter of the top has now."""
    name = escaped(parameter.name)
    if value := value_of(parameter):
        return f"{name} !== {value}" if parameter.value.hasUnknown() else f"{name} != {value}"
    if parameter.kind == ast.SymbolKind.TypeParameter:
        return f"type({name}) != type({_one_line(parameter.syntax.assignment.type)})"
    if parameter.isOverridden:
        return f"{name} != {parameter.value}"
    return f"{name} != ({_one_line(parameter.syntax.initializer.expr)})"


def _one_line(node: Node) -> str:
    return str(node).replace("\n", " ").strip()


def _described(parameter: Node) -> str:
    if parameter.kind == ast.SymbolKind.TypeParameter:
        return _type(parameter.targetType.type)
    return value_of(parameter) or str(parameter.value)


def _type(of: Node) -> str:
    """A vector by its sign and range, so that `reg` is `wire`; any other type by its layout."""
    of = of.canonicalType
    if of.isSimpleBitVector:
        span = of.getBitVectorRange()
        bounds = "" if span.left == span.right == 0 else f"[{span.left}:{span.right}] "
        return f"{'signed ' * of.isSigned}{bounds}"
    return re.sub(r"(?<=\})[\w:.]*[a-z]\$\d+", "", str(of)).replace("reg", "logic") + " "


def _port_type(port: Node) -> str:
    if port.kind == ast.SymbolKind.InterfacePort:
        name = port.interfaceDef.name if port.interfaceDef else "interface"
        return f"{name}{'.' * bool(port.modport)}{port.modport} "
    direction = {"In": "input", "Out": "output"}.get(port.direction.name, "inout")
    return f"{direction} {_type(port.type)}"


def _parameter_names(instance: Node) -> Iterator[str]:
    assignments = instance.syntax.parent.parameters
    nodes = (
        [p for p in assignments.parameters if not isinstance(p, parsing.Token)]
        if assignments
        else []
    )
    for index, assignment in enumerate(nodes):
        name = getattr(assignment, "name", None)
        yield name.valueText if name else f"parameter{index}"


def _is_undriven(expression: Node, drivers: analysis.AnalysisManager, module: str) -> bool:
    if expression.kind == ast.ExpressionKind.EmptyArgument:
        return True
    if expression.kind == ast.ExpressionKind.Concatenation:
        return all(_is_undriven(part, drivers, module) for part in expression.operands)
    signal = expression.getSymbolReference()
    if signal is None or signal.kind not in (ast.SymbolKind.Net, ast.SymbolKind.Variable):
        return False
    spans = [driver.bounds for driver in drivers.getDrivers(signal)]
    if (
        0
        < len({bit for low, high in spans for bit in range(low, high + 1)})
        < (signal.type.selectableWidth)
    ):
        raise Refusal(
            "structure",
            f"`{module}` has no source, and it is not clear whether it drives `{signal.name}`. "
            "Add a file with that module's ports and no body.",
        )
    return not spans


def _stub(
    module: str, parameters: Mapping[str, None], ports: Mapping[str, tuple[bool, int]]
) -> str:
    settings = ", ".join(f"parameter {escaped(name)} = 0" for name in parameters)
    declared = ", ".join(
        f"{'output' if is_output else 'input'} [{width - 1}:0] {escaped(name)}"
        for name, (is_output, width) in ports.items()
    )
    header = f"#({settings}) " if settings else ""
    return f"(* blackbox *) module {escaped(module)} {header}({declared}); endmodule\n"
