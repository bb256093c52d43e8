"""Keeps each comparison of a register with a constant in a register of its own."""

import re

from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.statements.comparisons import Test, comparisons_of
from evoharness.eda_flow.rewrites.statements.expressions import literal_value
from evoharness.eda_flow.rewrites.statements.layout import Change, derived_name
from evoharness.eda_flow.rewrites.statements.shadows import Shadow, Shadowed, Value
from evoharness.eda_flow.rewrites.statements.signals import Signal

_MIN_WIDTH = 3
_MAX_FLAGS = 8
_ENDINGS = {"==": "is_{}", "<": "below_{}", ">": "above_{}", "&": "all_ones"}


def precompute_flag(parsed: Parsed, subject: str) -> Change:
    register = Signal(parsed, subject)
    shadowed, uses = Shadowed(register), comparisons_of(register)
    if register.symbol.type.bitWidth < _MIN_WIDTH:
        raise NotApplicable(f"`{register.name}` is too narrow to gain from a flag")
    tests = list(dict.fromkeys(use.test for use in uses))
    if not 0 < len(tests) <= _MAX_FLAGS:
        raise NotApplicable(f"`{register.name}` is compared with {len(tests)} constants")
    flags = {test: _Flag(shadowed, test) for test in tests}
    for use in uses:
        name = flags[use.test].name
        shadowed.replace(use.owner, use.place, use.reading(name), name)
    keyword = shadowed.writer.variable
    declarations = shadowed.maintain([Shadow(f.name, keyword, f.of) for f in flags.values()])
    one = len(tests) == 1
    what = tests[0].on(register.name) if one else f"The comparisons of {register.name}"
    functions = [line for flag in flags.values() for line in flag.function()]
    shadowed.declare(
        [use.constant for use in uses if use.constant],
        [f"// {what}, computed a cycle early", *functions, *declarations],
    )
    description = (
        f"Keep `{parsed.written(uses[0].expression)}` in a register of its own, a cycle early"
        if one
        else f"Keep {len(tests)} comparisons of `{register.name}` in registers, a cycle early"
    )
    return Change(shadowed.writer.edits.result(), description)


class _Flag:
    def __init__(self, shadowed: Shadowed, test: Test) -> None:
        self._shadowed, self._register, self._test = shadowed, shadowed.register, test
        self._ending = _ENDINGS[test.operator].format(test.words.lower())
        self.name = shadowed.writer.edits.fresh(derived_name(self._register.name, self._ending))
        self._function = ""

    def of(self, value: Value) -> str:
        if value.is_alike:
            return self._test.on(value.text)
        if folded := self._folded(value.text):
            return folded
        self._function = self._function or self._shadowed.writer.edits.fresh(self._ending)
        return f"{self._function}({value.text})"

    def function(self) -> list[str]:
        """Its declaration, if any value has needed it."""
        if not self._function:
            return []
        body = [f"{self._function} = {self._test.on(self._shadowed.argument)};"]
        return self._shadowed.function("", self._function, body)

    def _folded(self, value: str) -> str | None:
        """The test of a number, or of the register plus or minus one, with no adder."""
        register, test = self._register, self._test
        width, limit = register.fixed_width, literal_value(test.constant)
        if limit is None or test.cast or register.symbol.type.isSigned:
            return None
        number = literal_value(value)
        if number is not None and (width or number < 2):
            number %= 2 ** (width or 1)
            if test.operator == "&" and (width or not number):
                return f"1'b{number == 2 ** (width or 1) - 1:d}"
            results = {"==": number == limit, "<": number < limit, ">": number > limit}
            return f"1'b{results[test.operator]:d}" if test.operator in results else None
        step = re.fullmatch(rf"{re.escape(register.name)} ?([-+]) ?(.*)", value)
        if not step or literal_value(step[2]) != 1 or test.operator != "==":
            return None
        if limit == 0:
            return f"{register.name} == 1" if step[1] == "-" else f"&{register.name}"
        if not width or limit >= 2**width:
            return None
        before = (limit + (1 if step[1] == "-" else -1)) % 2**width
        return f"{register.name} == {width}'d{before}"
