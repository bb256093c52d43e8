"""Makes a source fail to elaborate at any parameter values but those at which it is checked.

The guard is the last item of the top module. At other values it instantiates a module that does
not exist, which every tool refuses and which Verilog-2005 can say.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate
from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.verilog import COMMENT, ESCAPED_NAME, STRING
from evoharness.eda_flow.refusal import Refusal

_TOKEN = re.compile(rf"{COMMENT}|({STRING}|{ESCAPED_NAME}|`?[\w$]+|\S)")
_BOUNDARY = re.compile(rf"{COMMENT}|{STRING}|{ESCAPED_NAME}|(?<![\w$`])((?:end)?module)(?![\w$])")
_PLAIN = re.compile(r"[A-Za-z_][\w$]*")
_EXPLANATION = "/* No such module exists, so other parameter values fail to elaborate. */"


def guard_parameters(design: Design, source: str, cache: Cache) -> str:
    """`source` with a guard, unless it has one or needs none. Every other line keeps its number.

    Raises `Refusal` for a source that cannot be read, or that has no place for a guard.
    """
    key = [design.top, design.baseline, design.parameters, source]
    return cache.get("guard", key, str, lambda: _guarded(design, source, cache))


def _guarded(design: Design, source: str, cache: Cache) -> str:
    read = elaborate(design, screen(source, synthesis=True), cache)
    if not (changed := " || ".join(_differences(design, read))):
        return source
    missing = f"{design.top}_was_checked_at_other_parameter_values"
    views = read.text, screen(source)
    while any(_modules(view, missing) for view in views):
        missing += "_"
    guard = [
        f"generate if (({changed}) !== 1'b0) begin",
        f"  {missing} stop ();",
        "end endgenerate",
    ]
    expanded = preprocess(source, synthesis=True)
    if (unrolled := _without_self_instances(expanded, design.top)) != expanded:
        return _inserted(unrolled, design.top, guard)
    with suppress(Refusal):
        return _inserted(source, design.top, guard)
    # Directives hide the module's end, so the text goes on with them expanded.
    return _inserted(expanded, design.top, guard)


def _inserted(source: str, top: str, guard: list[str]) -> str:
    """Raises `Refusal` unless both a simulator and a synthesiser then read the guard."""
    if len(found := _modules(source, top)) == 1 and not _ends_with(source, top, guard):
        end = found[0].stop
        separator = " " if _modules(source[end:]) else "\n  "
        text = separator.join(["", _EXPLANATION, *guard]).lstrip("\n") + separator[0]
        source = source[:end] + text + source[end:]
    views = source, screen(source), screen(source, synthesis=True)
    if not all(_ends_with(view, top, guard) for view in views):
        raise Refusal("interface", f"Write {top} as one plain `module {top} ... endmodule`.")
    return source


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
        and (after[0] == "#" or (_PLAIN.match(after[0].lstrip("\\")) and third[0] in "(["))
    ]
    for name in reversed(instances):
        text = text[: name.start()] + copy + text[name.end() :]
    if not instances or not (found := _modules(text, top)):
        return text
    module = text[found[0]]
    return f"{text}\nmodule {copy}{module[_tokens(module)[1].end() :]}endmodule\n"


def _differences(design: Design, read: Elaborated) -> Iterator[str]:
    """For each parameter of the top, an expression that is 0 only at the value that it has now."""
    # `read.parameters` has no reals and no signs. RTLIL gives some names by number.
    numbered = dict(re.findall(r'(?m)^ +root (\d+) "(.*)"$', read.rtlil))
    module = re.split(r"(?m)^attribute \\top 1$", read.rtlil)[-1].partition("\nend\n")[0]
    declared = re.findall(r"(?m)^  parameter (?:\$pub@(\d+)|\\(\S+)) ?(.*)$", module)
    for name, value in sorted((name or numbered[n], value) for n, name, value in declared):
        written = name if _PLAIN.fullmatch(name) else f"\\{name} "
        if not value:
            real = design.parameters.get(name, _default(read.text, design.top, name))
            yield f"{written} != ({real})"
        elif re.fullmatch(r"\d+'s?[01]*[xz][01xz]*", value):
            yield f"{written} !== " + re.sub("'s?", r"\g<0>b", value)
        else:
            yield f"{written} != {_literal(value)}"


def _literal(rtlil_value: str) -> str:
    """Signed, and with a spare bit where needed, so that -1 does not equal 32'hffffffff."""
    if not (sized := re.fullmatch(r"(\d+)'(s?)([01]*)", rtlil_value)):
        return rtlil_value
    width, value = int(sized[1]), int(sized[3] or "0", 2)
    if sized[2] and sized[3].startswith("1"):
        return f"-{max(32, width) + 1}'sd{2**width - value}"
    return str(value) if value < 2**31 else f"{width + 1}'sh{value:x}"


def _default(text: str, top: str, name: str) -> str:
    """The expression after the first `name =` in the top module."""
    module = "".join(text[span] for span in _modules(text, top))
    tokens = _tokens(module)
    for index, (token, equals) in enumerate(pairwise(tokens)):
        if _is(token[0], name) and equals[0] == "=":
            depth = 0
            for part in tokens[index + 2 :]:
                if depth == 0 and part[0] in ",;)":
                    return module[equals.end() : part.start()].replace("\n", " ").lstrip()
                depth += (part[0] in "([{") - (part[0] in ")]}")
    raise Refusal("interface", f"The parameter `{name}` has no default value.")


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
