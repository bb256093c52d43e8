"""Makes a source fail to elaborate at any parameter values but those at which it is checked.

The guard is the last item of the top module, and of any other that was changed. At other values it
instantiates a module that does not exist, which every tool refuses and which Verilog-2005 can say.
"""

import re
from collections import defaultdict
from contextlib import suppress

from pyslang import ast

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import read_whole
from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.reading.choice import choose_reader
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.slang import Compiled, differs, find, type_terms, value_of
from evoharness.eda_flow.frontend.verilog import COMMENT, ESCAPED_NAME, PLAIN_NAME, STRING, escaped
from evoharness.eda_flow.refusal import Refusal

_TOKEN = re.compile(rf"{COMMENT}|({STRING}|{ESCAPED_NAME}|`?[\w$]+|\S)")
_BOUNDARY = re.compile(rf"{COMMENT}|{STRING}|{ESCAPED_NAME}|(?<![\w$`])((?:end)?module)(?![\w$])")
_EXPLANATION = "/* No such module exists, so other parameter values fail to elaborate. */"


def guard_parameters(design: Design, source: str, cache: Cache) -> str:
    """`source` with a guard, unless it has one or needs none. Every other line keeps its number.

    Raises `Refusal` for a source that cannot be read, or that has no place for a guard.
    """
    key = [design.top, design.baseline, design.parameters, source]
    return cache.get("guard", key, str, lambda: _guarded(design, source, cache))


def _guarded(design: Design, source: str, cache: Cache) -> str:
    text = read_whole(design, screen(source, synthesis=True), cache).text
    compiled = Compiled(text, design.top, choose_reader(design, cache).reader.overrides)
    for name, other_values in _changed_modules(design, text, compiled).items():
        with suppress(Refusal):
            source = _inserted(source, name, _guard(source, name, other_values))
    public = [parameter for parameter in compiled.top.parameters if not parameter.isLocalParam]
    types = (term for p in public for term in type_terms(p, escaped(p.name), design.baseline))
    if not (changed := " || ".join([*map(differs, public), *(f"!({term})" for term in types)])):
        return source
    guard = _guard(source, design.top, changed)
    expanded = preprocess(source, synthesis=True)
    if (unrolled := _without_self_instances(expanded, design.top)) != expanded:
        return _inserted(unrolled, design.top, guard)
    with suppress(Refusal):
        return _inserted(source, design.top, guard)
    # Directives hide the module's end, so the text goes on with them expanded.
    return _inserted(expanded, design.top, guard)


def _guard(source: str, module: str, changed: str) -> list[str]:
    missing = f"{module}_was_checked_at_other_parameter_values"
    views = _views(source)
    while any(_modules(view, missing) for view in views):
        missing += "_"
    return [
        f"generate if (({changed}) !== 1'b0) begin : g_other_parameters",
        f"  {missing} stop ();",
        "end endgenerate",
    ]


def _changed_modules(design: Design, text: str, compiled: Compiled) -> dict[str, str]:
    """Below the top, each with an expression that is true at values which no instance here has.

    The user's project may have other instances, and the patch changes the module for them too.
    """
    baseline, others = screen(design.baseline, synthesis=True), defaultdict[str, list[str]](list)
    for instance in find(compiled.top, ast.SymbolKind.Instance):
        given = (p for p in instance.body.parameters if not p.isLocalParam and value_of(p))
        if changed := " || ".join(map(differs, given)):
            others[instance.definition.name].append(f"({changed})")

    def words(source: str, name: str) -> list[list[str]]:
        return [_words(source[span]) for span in _modules(source, name)]

    return {
        name: " && ".join(dict.fromkeys(terms))
        for name, terms in others.items()
        if name != design.top and words(baseline, name) not in ([], words(text, name))
    }


def _inserted(source: str, top: str, guard: list[str]) -> str:
    """Raises `Refusal` unless both a simulator and a synthesiser then read the guard."""
    if len(found := _modules(source, top)) == 1 and not _ends_with(source, top, guard):
        end = found[0].stop
        separator = " " if _modules(source[end:]) else "\n  "
        text = separator.join(["", _EXPLANATION, *guard]).lstrip("\n") + separator[0]
        source = source[:end] + text + source[end:]
    if not all(_ends_with(view, top, guard) for view in (source, *_views(source))):
        raise Refusal("interface", f"Write {top} as one plain `module {top} ... endmodule`.")
    return source


def _views(source: str) -> list[str]:
    simulated = preprocess(source, synthesis=False, lenient=True)
    return [preprocess(source, synthesis=True), simulated]


def _ends_with(text: str, top: str, guard: list[str]) -> bool:
    """After `if (0)` or `else`, a guard would be that branch's body."""
    if len(found := _modules(text, top)) != 1:
        return False
    words, wanted = _words(text[found[0]]), _words(" ".join(guard))
    return words[-len(wanted) :] == wanted and words[-len(wanted) - 1] not in (")", "else")


def _without_self_instances(text: str, top: str) -> str:
    """A recursive top sets other values itself, so it recurses through a copy with no guard."""
    if _words(text).count(top) + text.count(f"\\{top}") < 2:
        return text
    tokens, copy = _tokens(text), f"{top}_unguarded"
    while copy in text:
        copy += "_"
    instances = [
        name
        for before, name, after, third in zip(
            tokens, tokens[1:], tokens[2:], tokens[3:], strict=False
        )
        if _is(name[0], top)
        and before[0] not in ("module", "posedge", "negedge", "(", "or", ":")
        and (after[0] == "#" or (PLAIN_NAME.match(after[0].lstrip("\\")) and third[0] in "(["))
    ]
    for name in reversed(instances):
        text = text[: name.start()] + copy + text[name.end() :]
    if not instances or not (found := _modules(text, top)):
        return text
    module = text[found[0]]
    return f"{text}\nmodule {copy}{module[_tokens(module)[1].end() :]}endmodule\n"


def _modules(text: str, name: str | None = None) -> list[slice]:
    """Each module of that name, or of any, from its first word up to its `endmodule`."""
    spans, start = [], None
    for word in _BOUNDARY.finditer(text):
        if word[1] == "module":
            following = (token[0] for token in _TOKEN.finditer(text, word.end()) if token[1])
            start = word.start() if name is None or _is(next(following, ""), name) else None
        elif word[1] and start is not None:
            spans.append(slice(start, word.start()))
            start = None
    return spans


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if token[1]]


def _words(text: str) -> list[str]:
    return [word for word in _TOKEN.findall(text) if word]


def _is(word: str, name: str) -> bool:
    return word.removeprefix("\\") == name
