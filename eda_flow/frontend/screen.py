"""Turns untrusted Verilog into text that can compute and do nothing else."""

import functools
import re

from evoharness.eda_flow.frontend.marks import (
    is_mark,
    pragmas_as_attributes,
    read_settings,
    write_attribute,
)
from evoharness.eda_flow.frontend.preprocess import preprocess, refuse_at
from evoharness.eda_flow.frontend.verilog import COMMENT, ESCAPED_NAME, STRING, blank
from evoharness.eda_flow.refusal import Refusal, listed

_HARMLESS = re.compile(
    r"\$(?:(?:un)?signed|clog2|bits|size|left|right|low|high|increment|(?:unpacked_)?dimensions"
    r"|countones|countbits|onehot0?|isunknown|rtoi|itor|ceil|floor|ln|log10|exp|sqrt|pow|hypot"
    r"|a?(?:sin|cos|tan)h?|atan2|(?:s|real)?time|u?random|urandom_range|finish|stop|fatal"
    r"|past|rose|fell|stable|changed|sampled|typename|isunbounded)"
)
_PRINTS = re.compile(r"\$(?:(?:display|write|strobe|monitor)[bho]?|info|warning|error|dump\w+)")
_KEPT_ATTRIBUTES = ("keep_hierarchy", "full_case", "parallel_case", "mem2reg", "blackbox")
"""Beside the marks on registers."""
_BOXES = {"whitebox", "lib_whitebox", "black_box", "syn_black_box"}
_MOST_FAULTS = 100

_TOKEN = re.compile(
    rf"(?P<string>(?!\"{{3}}){STRING})|(?P<escaped>{ESCAPED_NAME})|(?P<comment>{COMMENT})"
    rf"|(?P<attribute>\(\*(?!\s*\))(?:{STRING}|[^\"*]|\*(?!\)))*+(?:\*\))?)"
    r"|(?P<dollar>(?:'[sS]?[bodhBODH]\s*+|(?<![\w$]))\w*+\$[\w$]*+)"
    r"|(?P<stray>[`\"\\]|[^ -~\n\t\f])",
    re.ASCII,
)
_CASE_PRAGMA = re.compile(r"/\* synopsys( full_case| parallel_case)+ \*/")
_CALL_PART = re.compile(rf"{STRING}|;")


@functools.lru_cache(maxsize=8)
def screen(
    source: str, *, synthesis: bool = False, also_allowed: frozenset[str] = frozenset()
) -> str:
    """The source as a simulator or a synthesiser reads it, with every line where it was.

    Directives are expanded, and comments, prints and most attributes removed. Whatever could reach
    a file or a library is a `Refusal`, but for the system tasks in `also_allowed`.
    """
    text = preprocess(pragmas_as_attributes(source), synthesis=synthesis)
    parts, faults, done = [], list[Refusal](), 0
    while len(faults) < _MOST_FAULTS and (found := _TOKEN.search(text, done)):
        end = found.end()
        if found[0] in also_allowed:
            replacement = found[0]
        elif _PRINTS.fullmatch(found[0]):
            end = _statement_end(text, end)
            replacement = " begin end" + blank(text[found.start() : end])
        else:
            try:
                replacement = _screened(found.lastgroup, found[0])
            except ValueError as fault:
                faults.append(refuse_at(text, found.start(), str(fault)))
                replacement = ""
        parts += [text[done : found.start()], replacement]
        done = end
    if faults:
        raise Refusal("source", listed(map(str, faults)))
    return "".join([*parts, text[done:]]).replace("\f", " ")


def forbidden_calls(text: str) -> list[int]:
    """The offset of each system task that `screen` refuses, in a text with no directives."""
    tasks = (token for token in _TOKEN.finditer(text) if token["dollar"] and token[0][0] == "$")
    return [t.start() for t in tasks if not (_HARMLESS.fullmatch(t[0]) or _PRINTS.fullmatch(t[0]))]


def _screened(kind: str | None, token: str) -> str:
    """Whatever two tools might split differently is refused, since one could hide a call."""
    if kind == "comment":
        return token if _CASE_PRAGMA.fullmatch(token) else blank(token)
    if kind == "attribute":
        return _attribute(token)
    if kind == "string":
        if token.startswith('"DPI'):
            raise ValueError("a design may not call foreign code.")
        return re.sub(r"[^ -~]|`", "?", token)
    if kind == "dollar":
        if re.match(r"[A-Za-z_]", token) or _HARMLESS.fullmatch(token):
            return token
        raise ValueError(f"{token} is not allowed: a design may use nothing outside itself.")
    # Yosys takes the escaped name \$readmemh for the task itself.
    if kind == "escaped" and not re.search(r'["`]|/[/*]|^\\\$\w+$', token):
        return token
    raise ValueError(f"{token!a} cannot stand here.")


def _attribute(token: str) -> str:
    if not token.endswith("*)"):
        raise ValueError("this attribute never ends.")
    settings = read_settings(token[2:-2])
    if _BOXES & settings.keys():
        raise ValueError("write a black box as an empty module, or mark it (* blackbox *).")
    kept = [n for n, on in settings.items() if on and (is_mark(n) or n in _KEPT_ATTRIBUTES)]
    return write_attribute(kept) + blank(token)


def _statement_end(text: str, at: int) -> int:
    ends = (part.end() for part in _CALL_PART.finditer(text, at) if part[0] == ";")
    return next(ends, len(text))
