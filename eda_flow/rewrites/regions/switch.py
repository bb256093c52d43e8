"""The condition under which generated logic holds: the parameters and macros of its making."""

import re
from collections import defaultdict
from collections.abc import Iterator

from pyslang import syntax

from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.slang import Node, find, value_of
from evoharness.eda_flow.frontend.sources.joined import origin_of
from evoharness.eda_flow.frontend.verilog import escaped
from evoharness.eda_flow.logic.walks import cone
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.source.parsed import Kind, Parsed, Scope

_SET_BY_TOOLS = re.compile(r"SYNTHESIS|YOSYS|VERILATOR|FORMAL|SIM(ULATION)?|__ICARUS__")
Syntax = syntax.SyntaxKind
_DIRECTIVE = re.compile(r"`(ifn?def|elsif|endif|define)\b[ \t]*(\w*)(?=((?:.*\\\n)*.*))")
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
    below = {m.symbol.syntax for path, m in parsed.modules.items() if path.startswith(module.path)}
    shared = find(parsed.tree.root, Syntax.PackageDeclaration, Syntax.InterfaceDeclaration)
    code = "\n".join(parsed.code[slice(*parsed.span(unit))] for unit in (*below, *shared))
    terms = [*_macro_terms(parsed, module, code), *terms]
    return None if None in terms else [*filter(None, terms)]


def _equality(parameter: Node, owner: str = "") -> str | None:
    name = owner + escaped(parameter.name)
    if parameter.kind == Kind.TypeParameter:
        given = parameter.targetType.type.canonicalType
        return f"type({name}) == type({given})" if given.isSimpleBitVector else None
    if (value := value_of(parameter)) is None or parameter.value.hasUnknown():
        return None
    return f"{name} == {value}"


def _macro_terms(parsed: Parsed, module: Scope, code: str) -> Iterator[str | None]:
    """None for a macro that can be set from outside, and whose text no expression can test."""
    before, deciding = (
        parsed.text[: parsed.span(module.symbol.syntax.header).end],
        _deciding(parsed),
    )
    tested = set(re.findall(r"`(?:ifn?def|elsif)\s+(\w+)", code))
    for name in sorted(set(re.findall(r"`(\w+)", code)) & deciding.keys()):
        value = _expanded(before, name)
        if value and _NUMBER.fullmatch(value):
            yield f"(`{name}) == ({value})"
        elif value and name in deciding[name] and not value.startswith("#"):
            yield None
        else:
            tested |= deciding[name]
    for name in sorted(tested):
        if not _SET_BY_TOOLS.fullmatch(name):
            other = "ifdef" if _expanded(before, name) is None else "ifndef"
            yield f"`{other} {name} 1'b0 && `endif"


def _deciding(parsed: Parsed) -> dict[str, set[str]]:
    """For each macro that a command line can change, the defines that would change it."""
    found = defaultdict(set, {name: {name} for name in origin_of(parsed.design).defines})
    branches, uses = list[list[str]](), defaultdict[str, set[str]](set)
    for directive, name, rest in _DIRECTIVE.findall(parsed.code):
        if directive == "define":
            found[name].update(*branches)
            uses[name].update(re.findall(r"`(\w+)", rest))
        elif directive in ("ifdef", "ifndef"):
            branches.append([name])
        elif branches and directive == "elsif":
            branches[-1].append(name)
        elif branches:
            branches.pop()
    deciding = {
        n: set[str]().union(*map(found.__getitem__, cone([n], uses.__getitem__))) for n in [*found]
    }
    return {name: defines for name, defines in deciding.items() if defines}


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
