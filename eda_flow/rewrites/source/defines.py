"""How a module depends on the defines that another build could give."""

import re
from collections import defaultdict
from collections.abc import Iterator

from pyslang import syntax

from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.slang import Node
from evoharness.eda_flow.frontend.sources.joined import origin_of
from evoharness.eda_flow.logic.walks import cone
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.edits import Edits
from evoharness.eda_flow.rewrites.source.parsed import Parsed, Scope

_SET_BY_TOOLS = re.compile(r"SYNTHESIS|YOSYS|VERILATOR|FORMAL|SIM(ULATION)?|__ICARUS__")
_DIRECTIVE = re.compile(r"`(ifn?def|elsif|endif|define)\b[ \t]*(\w*)(?=((?:.*\\\n)*.*))")
_VALUE = re.compile(
    r"(?i)[\s()+*/<>-]*(?:(?:\d*\s*'s?[bodh]\s*[0-9a-f_]+|\d[\d_]*)[\s()+*/<>-]*)+|\"\w*\""
)
_MOST_OPEN_BRANCHES = 8


class Defines:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed, self._branches = parsed, list[tuple[int, set[str]]]()
        """After each directive, the names that the open `ifdefs test."""
        direct = defaultdict(set, {name: {name} for name in origin_of(parsed.design).defines})
        branches, uses = list[list[str]](), defaultdict[str, set[str]](set)
        for found in _DIRECTIVE.finditer(parsed.code):
            directive, name, rest = found.groups()
            if directive == "define":
                direct[name].update(*branches)
                uses[name].update(re.findall(r"`(\w+)", rest))
            elif directive in ("ifdef", "ifndef"):
                branches.append([name])
            elif branches and directive == "elsif":
                branches[-1].append(name)
            elif branches:
                branches.pop()
            self._branches.append((found.start(), {name for tested in branches for name in tested}))
        used = set(re.findall(r"`(\w+)", parsed.code))
        self._guards = {name for name, tests in direct.items() if name in tests} - used
        """Those that only keep a file from being included twice."""
        self._deciding = {
            name: set[str]().union(*(direct[n] for n in cone([name], uses.__getitem__)))
            - self._guards
            for name in list(direct)
        }
        """For each macro, the defines that would change it."""

    def around(self, offset: int) -> set[str]:
        """The defines that decide whether the text at an offset is read."""
        tested = [set[str](), *(names for start, names in self._branches if start < offset)][-1]
        return {name for name in tested - self._guards if not _SET_BY_TOOLS.fullmatch(name)}

    def terms(self, module: Scope) -> Iterator[str]:
        """Of an AND that holds, after the module's header, only while it is built as it is now.

        A term that a directive guards is false, is read only in another build, and ends with its
        own `&&`. Raises `NotApplicable` for a macro that no term can test.
        """
        parsed = self._parsed
        below = [
            m.symbol.syntax for path, m in parsed.modules.items() if path.startswith(module.path)
        ]
        root: Node = parsed.tree.root
        shared = [m for m in root.members if m.kind != syntax.SyntaxKind.ModuleDeclaration]
        spans = {parsed.span(unit) for unit in (*below, *shared)}
        code = "\n".join(parsed.code[start:end] for start, end in spans)
        tested = set(re.findall(r"`(?:ifn?def|elsif)\s+(\w+)", code))
        tested.update(*(self.around(start) for start, _ in spans))
        before = parsed.text[: parsed.span(module.symbol.syntax.header).end]
        for name in sorted(filter(self._deciding.get, set(re.findall(r"`(\w+)", code)))):
            value = _expanded(before, name)
            if value and _VALUE.fullmatch(value):
                yield f"(`{name}) == ({value})"
            elif value and name in self._deciding[name] and not value.startswith("#"):
                raise NotApplicable(f"another build can give the macro `{name} any text")
            else:
                tested |= self._deciding[name]
        for name in sorted(tested - self._guards):
            if not _SET_BY_TOOLS.fullmatch(name):
                other = "ifdef" if _expanded(before, name) is None else "ifndef"
                yield f"`{other} {name} 1'b0 && `endif"


def conjunction(terms: list[str], width: int) -> list[str]:
    """As lines of Verilog."""
    lines = [term for term in terms if term.startswith("`if")]
    plain = [term for term in terms if term not in lines] or ["1'b1"]
    lines.append(plain[0])
    for term in plain[1:]:
        if len(lines[-1]) + len(term) < width:
            lines[-1] += f" && {term}"
        else:
            lines.append(f"&& {term}")
    return lines


def guard_defines(parsed: Parsed, edits: Edits) -> None:
    """Makes the top module fail to elaborate under other defines."""
    top = parsed.modules[""]
    if terms := list(Defines(parsed).terms(top)):
        missing = edits.fresh(f"{top.symbol.name}_was_checked_under_other_defines")
        lines = [
            "// No such module exists, so another build fails to elaborate.",
            "generate if (!(",
            *(f"    {line}" for line in conjunction(terms, 88)),
            f")) begin : {edits.fresh('g_other_defines')}",
            f"  {missing} stop ();",
            "end endgenerate",
        ]
        edits.add_after(parsed.span(top.symbol.syntax.header).end, lines, "  ")


def _expanded(before: str, name: str) -> str | None:
    """A macro's text at the end of `before`: None if undefined, and "" if it has arguments."""
    probe = f"\n`ifdef {name}\nprobe: `{name}\n`endif\n"
    for open_branches in range(_MOST_OPEN_BRANCHES):
        try:
            text = preprocess(
                before + probe + "`endif\n" * open_branches, synthesis=True, lenient=True
            )
        except Refusal:
            continue
        found = re.search(r"(?m)^probe: (.*)\s*\Z", text)
        return found and " ".join(found[1].split())
    return ""
