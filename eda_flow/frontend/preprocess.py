"""Expands Verilog's directives here, so that no tool's preprocessor ever sees untrusted text."""

import functools
import re
from dataclasses import dataclass

from evoharness.eda_flow.frontend.verilog import COMMENT, ESCAPED_NAME, STRING, blank, line_at
from evoharness.eda_flow.refusal import Refusal

MAX_SOURCE_BYTES = 2_000_000
_MAX_EXPANSIONS = 200_000
_MAX_NESTING = 64

_CASE_PRAGMAS = {"full_case", "parallel_case"}
_DIRECTIVE = re.compile(rf"{STRING}|{ESCAPED_NAME}|`(\w+)")
_LONG_DEFINITION = re.compile(r"(?m)^[ \t]*`define\b(?:.*\\\n)+")
_NAME = re.compile(r"[ \t]*([A-Za-z_][\w$]*)")
_LINE = re.compile(r"(?:\\\n|[^\n])*+")
_ARGUMENT_PART = re.compile(rf"{STRING}|[()\[\]{{}},]")
_WHOLE_LINE = {"timescale", "default_nettype", "line", "pragma", "begin_keywords"}
_BARE = {"resetall", "celldefine", "endcelldefine", "end_keywords", "nounconnected_drive"}


@dataclass(frozen=True)
class _Macro:
    body: str
    formals: tuple[tuple[str, str], ...] | None = None
    """Each argument's name and default."""


@functools.lru_cache(maxsize=4)
def preprocess(source: str, *, synthesis: bool, lenient: bool = False) -> str:
    """The text as a synthesiser or as a simulator reads it, with every line where it was.

    If `lenient`, an include or a macro that is not there stays as it is written.
    """
    if len(source.encode(errors="replace")) > MAX_SOURCE_BYTES:
        raise Refusal("limits", f"The source is over the limit of {MAX_SOURCE_BYTES:,} bytes.")
    if "\0" in source:
        raise Refusal("source", "The source is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
    predefined = ("SYNTHESIS", "YOSYS") if synthesis else ("__ICARUS__",)
    expander = _Expander({name: _Macro("1") for name in predefined}, lenient)
    return expander.expand(_without_comments(_unix(source), synthesis))


def refuse_at(text: str, offset: int, reason: str) -> Refusal:
    return Refusal("source", f"Line {line_at(text, offset)}: {reason}")


def simulator_lines(source: str) -> list[tuple[str, str]]:
    """Each line that a simulator and a synthesiser read differently, as the two of them do."""
    simulated = preprocess(source, synthesis=False, lenient=True).split("\n")
    pairs = zip(simulated, preprocess(source, synthesis=True).split("\n"), strict=True)
    return [(" ".join(a.split()), " ".join(b.split())) for a, b in pairs if a.split() != b.split()]


def blank_translate_off(source: str) -> str:
    """With spaces for what such comments hide from synthesis, so that offsets hold."""
    pragma = r"(?://|/\*)\s*(?:synopsys|synthesis|pragma)\s+translate_"
    hidden = re.compile(rf"{pragma}off\b(?s:.*?)(?={pragma}on\b|\Z)")
    return hidden.sub(lambda found: re.sub(".", " ", found[0]), source)


def _unix(source: str) -> str:
    return re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff"))


def _without_comments(text: str, synthesis: bool) -> str:
    """Pragmas in comments take effect: `translate_off` as a directive that hides what follows."""
    hidden, definitions = False, list(_LONG_DEFINITION.finditer(text))

    def replace(found: re.Match[str]) -> str:
        nonlocal hidden
        comment = found[1]
        if comment is None:
            return found[0]
        if comment.startswith("/*") and not comment.endswith("*/"):
            raise refuse_at(text, found.start(), "this comment never ends.")
        words = comment[2:].removesuffix("*/").split()
        if synthesis and words and words[0] in ("synopsys", "synthesis", "pragma"):
            if words[1:] == ["translate_on" if hidden else "translate_off"]:
                hidden = not hidden
                return ("`ifndef SYNTHESIS" if hidden else "`endif") + blank(comment)
            after_case = text[max(0, found.start() - 200) : found.start()].rstrip().endswith(")")
            if after_case and words[1:] and _CASE_PRAGMAS.issuperset(words[1:]):
                return f"/* synopsys {' '.join(words[1:])} */{blank(comment)}"
        continued = comment.startswith("//") and comment.endswith("\\")
        in_macro = continued and any(d.start() < found.start() < d.end() for d in definitions)
        return "\\" if in_macro else blank(comment)

    plain = re.sub(rf"{STRING}|{ESCAPED_NAME}|({COMMENT})", replace, text)
    return plain + " `endif" * hidden


class _Expander:
    def __init__(self, macros: dict[str, _Macro], lenient: bool) -> None:
        self._macros, self._lenient = macros, lenient
        self._branches: list[tuple[bool, bool]] = []
        """For each open `ifdef: whether this branch is read, and whether one has been."""
        self._expansions = 0
        self._expanded_bytes = 0

    def expand(self, text: str) -> str:
        try:
            expanded = self._scan(text, 0)
        except _Fault as fault:
            raise refuse_at(text, fault.offset, str(fault)) from None
        if self._branches:
            raise refuse_at(text, len(text), "an `ifdef has no `endif.")
        return expanded

    def _scan(self, text: str, depth: int) -> str:
        parts, done, position = [], 0, 0
        while found := _DIRECTIVE.search(text, position):
            position = found.end()
            if found[1] is None:
                continue
            before = text[done : found.start()]
            parts.append(before if self._reading() else blank(before))
            try:
                replacement, position = self._directive(found[1], text, position, depth)
            except _Fault as fault:
                fault.offset = found.start()
                raise
            parts += [replacement, "\n" * text.count("\n", found.start(), position)]
            done = position
        return "".join([*parts, text[done:]])

    def _reading(self) -> bool:
        return not self._branches or self._branches[-1][0]

    def _directive(self, word: str, text: str, at: int, depth: int) -> tuple[str, int]:
        """What stands in for the directive, and where it ends."""
        if word in ("ifdef", "ifndef", "elsif", "else", "endif"):
            return " ", self._branch(word, text, at)
        if not self._reading() or word in _BARE:
            return " ", at
        if word in _WHOLE_LINE:
            return " ", _line_end(text, at)
        if word in ("__FILE__", "__LINE__"):
            return '"design"' if word == "__FILE__" else "0", at
        if word == "define":
            return " ", self._define(text, at)
        if word == "undef":
            name, at = _name(text, at)
            self._macros.pop(name, None)
            return " ", at
        if self._lenient and word not in self._macros:
            return f"`{word}", at
        if word == "include":
            included = text[at : _line_end(text, at)].strip()
            raise _Fault(f"`include {included} is not allowed; put the text in this file.")
        return self._use(word, text, at, depth)

    def _branch(self, word: str, text: str, at: int) -> int:
        if word in ("ifdef", "ifndef"):
            taken = not self._reading()
        elif self._branches:
            taken = self._branches.pop()[1]
        else:
            raise _Fault(f"`{word} has no `ifdef.")
        if word != "endif":
            holds = True
            if word != "else":
                name, at = _name(text, at)
                holds = (name in self._macros) != (word == "ifndef")
            self._branches.append((holds and not taken, holds or taken))
        return at

    def _define(self, text: str, at: int) -> int:
        name, at = _name(text, at)
        formals = None
        if text.startswith("(", at):
            listed, at = _arguments(text, at)
            pairs = [formal.replace("\\\n", " ").partition("=") for formal in listed]
            formals = tuple((formal.strip(), default) for formal, _, default in pairs)
        end = _line_end(text, at)
        self._macros[name] = _Macro(text[at:end].replace("\\\n", " ").strip(), formals)
        return end

    def _use(self, name: str, text: str, at: int, depth: int) -> tuple[str, int]:
        if name not in self._macros:
            raise _Fault(f"the macro `{name} is not defined.")
        body, formals = self._macros[name].body, self._macros[name].formals
        if formals is not None:
            given, at = _arguments(text, at)
            if len(given) > len(formals):
                raise _Fault(f"the macro `{name} takes {len(formals)} arguments.")
            values = dict(formals) | {f: v for (f, _), v in zip(formals, given, strict=False) if v}

            def substitute(found: re.Match[str]) -> str:
                return self._counted(values.get(found[0], found[0]))

            body = re.sub(rf'`"|``|{STRING}|[`$]?[\w$]+', substitute, body)
        self._expansions += 1
        if depth > _MAX_NESTING or self._expansions > _MAX_EXPANSIONS:
            raise _Fault(f"the macro `{name} expands without end.")
        body = self._counted(body).replace("``", "").replace('`"', '"').replace("\n", " ")
        # An escaped name ends at white space, which the definition has lost.
        return self._scan(body, depth + 1) + " " * ("\\" in body), at

    def _counted(self, text: str) -> str:
        self._expanded_bytes += len(text)
        if self._expanded_bytes > 4 * MAX_SOURCE_BYTES:
            raise _Fault("the macros expand past the limit on the size of the source.")
        return text


class _Fault(Exception):
    offset = 0


def _name(text: str, at: int) -> tuple[str, int]:
    found = _NAME.match(text, at)
    if found is None:
        raise _Fault("a macro's name is missing.")
    return found[1], found.end()


def _line_end(text: str, at: int) -> int:
    found = _LINE.match(text, at)
    return found.end() if found else at


def _arguments(text: str, at: int) -> tuple[list[str], int]:
    arguments, depth, start = [], 0, at
    for part in _ARGUMENT_PART.finditer(text, at):
        if depth == 0:
            if part[0] != "(" or text[at : part.start()].strip():
                break
            start = part.end()
        depth += (part[0] in "([{") - (part[0] in ")]}")
        if depth == 0 or (depth == 1 and part[0] == ","):
            arguments.append(text[start : part.start()].strip())
            start = part.end()
        if depth == 0:
            return arguments, start
    raise _Fault("a macro's arguments are missing or never end.")
