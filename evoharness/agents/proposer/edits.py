"""Turns a proposer's answer into the edits that the engine takes."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from evoharness.search.genome.genes import InvalidGenome
from evoharness.search.genome.space import Edit
from evoharness.search.proposer import Parent


class _Asked(BaseModel):
    gene: str
    op: Literal["set", "add", "remove", "replace", "take"]
    value: Any = None
    key: str | None = None
    old: str = ""


def resolved_edits(answer: str, parents: Sequence[Parent]) -> list[Edit]:
    """`replace` and `take` spare a model from writing a long text out, and become `set`."""
    try:
        asked = TypeAdapter(list[_Asked]).validate_json(answer)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidGenome(
            f"{'.'.join(map(str, ('edits', *fault['loc'])))}: {fault['msg']}"
        ) from None
    edits: list[Edit] = []
    for one in asked:
        if one.op == "take":
            if len(parents) < 2:
                raise InvalidGenome("`take` needs a second parent")
            edits.append(Edit(one.gene, "set", _value(parents[1], one, []), one.key))
        elif one.op == "replace":
            text = _value(parents[0], one, edits)
            if not (isinstance(text, str) and isinstance(one.value, str) and one.old):
                raise InvalidGenome("`replace` is for a text or a file, with `old` and `value`")
            if (count := text.count(one.old)) != 1:
                raise InvalidGenome(f"{one.key or one.gene} holds `old` {count} times, not once")
            edits.append(Edit(one.gene, "set", text.replace(one.old, one.value), one.key))
        else:
            edits.append(Edit(one.gene, one.op, one.value, one.key))
    return edits


def _value(parent: Parent, asked: _Asked, earlier: Sequence[Edit]) -> Any:
    for edit in reversed(earlier):
        if (edit.gene, edit.op, edit.key) == (asked.gene, "set", asked.key):
            return edit.value
    try:
        value = parent.genome[asked.gene]
        return value if asked.key is None else value[asked.key]
    except (KeyError, TypeError):
        raise InvalidGenome(f"{parent.id} has no {asked.key or asked.gene}") from None
