"""The condition under which generated logic holds: the parameters and macros of its making."""

import re
from collections.abc import Iterator

from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.slang import Node, value_of
from evoharness.eda_flow.frontend.verilog import escaped
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.source.parsed import Kind, Parsed, Scope

_SET_BY_TOOLS = re.compile(r"SYNTHESIS|YOSYS|VERILATOR|FORMAL|SIM(ULATION)?|__ICARUS__")
_NUMBER = re.compile(
    r"[\s()+*/<>-]*(?:(?:\d*\s*'s?[bodh]\s*[0-9a-f_]+|\d[\d_]*)[\s()+*/<>-]*)+", re.I
)


def condition_of(parsed: Parsed, module: Scope) -> list[str] | None:
    """The terms of an AND, each on a line of its own. None if a value cannot be written.

    A term that a directive guards is false, and is read only under another set of defines.
    """
    terms = [
        _equality(parameter) for parameter in module.symbol.parameters if not parameter.isLocalParam
    ]
    for port in module.symbol.portList:
        if port.kind == Kind.InterfacePort:
            interface, _ = port.connection
            if interface is None or interface.kind != Kind.Instance:
                return None
            public = (p for p in interface.body.parameters if not p.isLocalParam)
            terms += [_equality(parameter, f"{escaped(port.name)}.") for parameter in public]
    if None in terms:
        return None
    below = {m.symbol.syntax for path, m in parsed.modules.items() if path.startswith(module.path)}
    texts = [parsed.code[slice(*parsed.span(declaration))] for declaration in below]
    return [*_macro_terms(parsed, module, "\n".join(texts)), *filter(None, terms)]


def _equality(parameter: Node, owner: str = "") -> str | None:
    name = owner + escaped(parameter.name)
    if parameter.kind == Kind.TypeParameter:
        given = parameter.targetType.type.canonicalType
        return f"type({name}) == type({given})" if given.isSimpleBitVector else None
    if (value := value_of(parameter)) is None or parameter.value.hasUnknown():
        return None
    return f"{name} == {value}"


def _macro_terms(parsed: Parsed, module: Scope, code: str) -> Iterator[str]:
    tested = sorted(set(re.findall(r"`(?:ifn?def|elsif)\s+(\w+)", code)))
    used = sorted(set(re.findall(r"`(\w+)", code)))
    before = parsed.text[: parsed.span(module.symbol.syntax.header).end]
    configurable = _configurable(parsed)
    for name in tested:
        if not _SET_BY_TOOLS.fullmatch(name):
            other = "ifdef" if _expanded(before, name) is None else "ifndef"
            yield f"`{other} {name} 1'b0 && `endif"
    for name in filter(configurable.__contains__, used):
        if _NUMBER.fullmatch(value := _expanded(before, name) or ""):
            yield f"(`{name}) == ({value})"


def _configurable(parsed: Parsed) -> set[str]:
    """The macros that a define on the command line can change, without an edit to the source."""
    origin = parsed.design.origin
    found, depth, definitions = set(origin.defines if origin else ()), 0, []
    for directive, name, body in re.findall(
        r"`(ifn?def|endif|define)\b[ \t]*(\w*)(.*)", parsed.code
    ):
        depth += (directive != "define") * (-1 if directive == "endif" else 1)
        if directive == "define":
            definitions.append((name, depth > 0, set(re.findall(r"`(\w+)", body))))
    for _ in definitions:
        found |= {name for name, guarded, uses in definitions if guarded or uses & found}
    return found


def _expanded(before: str, name: str) -> str | None:
    """A macro's text at the end of `before`; None if it is not defined there."""
    probe = f"\n`ifdef {name}\nprobe: `{name}\n`endif\n"
    for open_branches in range(8):
        try:
            text = preprocess(
                before + probe + "`endif\n" * open_branches, synthesis=True, lenient=True
            )
        except Refusal:
            continue
        found = re.search(r"(?m)^probe: (.*)\s*\Z", text)
        return found and " ".join(found[1].split())
    return ""
