"""The Liberty format: its groups, through Yosys's parser, and its Boolean functions."""

import functools
import re
import tempfile
from typing import Protocol

from libparse import LibertyParser

from evoharness.eda_flow.logic.aig import Aig, Function

_BINARY = [(("+", "|"), Aig.or_), (("*", "&"), Aig.and_), (("^",), Aig.xor)]
"""From the operator that binds least. Two operands side by side are an AND too."""


class Group(Protocol):
    """A group or an attribute. Strings keep their quotes."""

    id: str
    args: list[str]
    value: str
    children: list["Group"]


def parse(text: bytes) -> Group:
    """The `library` group. Raises `ValueError`."""
    with tempfile.TemporaryFile() as file:
        # The parser would end the process if it found no group at all.
        file.write(text.removeprefix(b"\xef\xbb\xbf") + b"\nend () { }\n")
        file.seek(0)
        try:
            library: Group = LibertyParser(file).ast
        except RuntimeError as error:
            raise ValueError(str(error).splitlines()[0]) from None
    if library.id != "library":
        raise ValueError("It does not start with a library group.")
    return library


def children(group: Group, kind: str) -> list[Group]:
    return [child for child in group.children if child.id == kind]


def arguments(group: Group) -> list[str]:
    return [argument.strip('"') for argument in group.args]


def attribute(group: Group, name: str) -> str:
    """Empty if there is none."""
    return next((child.value.strip('"') for child in children(group, name)), "")


def is_set(group: Group, name: str) -> bool:
    return attribute(group, name).lower() == "true"


def numbers(group: Group, name: str) -> list[list[float]]:
    """The rows of a table's `values` or `index_1`."""
    rows = (row for child in children(group, name) for row in arguments(child))
    return [[float(number) for number in re.findall(r"[^\s,\\]+", row)] for row in rows]


@functools.cache
def parse_function(text: str, pins: tuple[str, ...]) -> Function:
    """A function of `pins`, in that order. Raises `ValueError` if it reads anything else."""
    tokens = ["", *reversed(re.findall(r"[\w\[\].]+|\S", text))]

    def binary(level: int) -> Function:
        if level == len(_BINARY):
            return operand()
        signs, gate = _BINARY[level]
        left = binary(level + 1)
        while tokens[-1] in signs or ("&" in signs and re.match(r"[\w(!]", tokens[-1])):
            if tokens[-1] in signs:
                tokens.pop()
            left = _joined(gate, left, binary(level + 1))
        return left

    def operand() -> Function:
        token = tokens.pop()
        if token == "!":
            return _inverted(operand())
        if token == "(":
            function = binary(0)
            expect(")")
        elif token in ("0", "1"):
            function = lambda *_: int(token)  # noqa: E731
        else:
            index = pins.index(token)
            function = lambda _, *literals: literals[index]  # noqa: E731
        while tokens[-1] == "'":
            tokens.pop()
            function = _inverted(function)
        return function

    def expect(token: str) -> None:
        if tokens.pop() != token:
            raise ValueError(f"cannot read the function {text!r}")

    function = binary(0)
    expect("")
    return function


def _inverted(function: Function) -> Function:
    return lambda *operands: function(*operands) ^ 1


def _joined(gate: Function, left: Function, right: Function) -> Function:
    return lambda aig, *literals: gate(aig, left(aig, *literals), right(aig, *literals))
