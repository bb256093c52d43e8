"""The condition under which generated logic holds: the parameters and macros of its making."""

from evoharness.eda_flow.frontend.slang import Node, type_terms, value_of
from evoharness.eda_flow.frontend.verilog import escaped
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.defines import Defines
from evoharness.eda_flow.rewrites.source.parsed import Kind, Parsed, Scope


def condition_of(parsed: Parsed, module: Scope) -> list[str] | None:
    """The terms of an AND. None if something that it depends on cannot be tested."""
    owners = [("", module.symbol)]
    for port in module.symbol.portList:
        if port.kind == Kind.InterfacePort:
            interface, _ = port.connection
            if interface is None or interface.kind != Kind.Instance:
                return None
            owners.append((f"{escaped(port.name)}.", interface.body))
    try:
        terms = list(Defines(parsed).terms(module))
        for prefix, body in owners:
            for parameter in (p for p in body.parameters if not p.isLocalParam):
                name = prefix + escaped(parameter.name)
                terms += [_equality(parameter, name), *type_terms(parameter, name, parsed.code)]
    except NotApplicable:
        return None
    return terms


def _equality(parameter: Node, name: str) -> str:
    if parameter.kind == Kind.TypeParameter:
        if (given := parameter.targetType.type.canonicalType).isSimpleBitVector:
            return f"type({name}) == type({given})"
    elif (value := value_of(parameter)) is not None and not parameter.value.hasUnknown():
        return f"{name} == {value}"
    raise NotApplicable(f"the value of {name} cannot be written")
