"""The attributes by which a source tells synthesis to leave a register alone."""

import re
from collections.abc import Iterable

from evoharness.eda_flow.frontend.verilog import COMMENT, ESCAPED_NAME, STRING

_VALUES = {
    "async_reg": ' = "TRUE"',
    "dont_touch": ' = "true"',
    "keep": "",
    "preserve": "",
    "noprune": "",
    "dont_merge": "",
    "dont_retime": "",
    "syn_keep": " = 1",
    "syn_preserve": " = 1",
    "syn_noprune": " = 1",
}
"""Each mark in lower case, with the value that its tools expect."""
_SETTING = re.compile(rf"([\w$]+)\s*(?:=\s*((?:{STRING}|[^\s,\"])+))?")
_TRUE = re.compile(r"(?i)|\"?(?:true|yes|on|(?:\d*'s?[bodh])?0*1)\"?")
_PRAGMA = re.compile(r"/[/*]\s*(?i:synthesis|synopsys|pragma|altera)\s(.*?)(?:\*/)?", re.DOTALL)
_DECLARATION_PART = re.compile(
    rf"{STRING}|{ESCAPED_NAME}|(?P<comment>{COMMENT})|(?P<end>[;\n])"
    r"|(?<![\w$`])(?:(?P<register>(?:(?:in|out)put\s+)?(?:wire\s+)?(?:reg|logic))"
    r"|(?P<other>input|output|wire|assign|always\w*|module))(?![\w$])"
)


def is_mark(name: str) -> bool:
    return name.isascii() and name.lower() in _VALUES


def read_settings(text: str) -> dict[str, bool]:
    """The names inside an attribute, each with whether it is switched on."""
    return {name: bool(_TRUE.fullmatch(value)) for name, value in _SETTING.findall(text)}


def write_attribute(names: Iterable[str]) -> str:
    """No value comes from a source, so the text is as harmless as the names."""
    settings = [name + _VALUES.get(name.lower(), "") for name in names]
    return f"(* {', '.join(settings)} *)" if settings else ""


def pragmas_as_attributes(source: str) -> str:
    """Gives `reg r /* synthesis preserve */;` the attribute that means the same."""
    added: dict[int, list[str]] = {}
    declaration, ended = None, False
    for found in _DECLARATION_PART.finditer(source):
        if found.lastgroup == "register":
            declaration, ended = found.start(), False
        elif found.lastgroup == "other" or (found.lastgroup == "end" and ended):
            declaration = None
        elif found[0] == ";":
            ended = True
        elif declaration is not None and (pragma := _PRAGMA.fullmatch(found["comment"] or "")):
            marks = [name for name, on in read_settings(pragma[1]).items() if on and is_mark(name)]
            added.setdefault(declaration, []).extend(marks)
    parts, done = [], 0
    for offset, marks in added.items():
        parts += [source[done:offset], write_attribute(marks), " " * bool(marks)]
        done = offset
    return "".join([*parts, source[done:]])
