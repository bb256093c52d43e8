"""Restructures multiplexers."""

from evoharness.eda_flow.logic.aig import TRUE
from evoharness.eda_flow.rewrites.circuit import Circuit, Word
from evoharness.eda_flow.rewrites.passes.move import Move, Trait

_MAX_LEAVES = 256

FLATTEN_MUXES = Move(
    "flatten_muxes",
    "logic_restructure",
    "Turn chains of multiplexers into one AND-OR level with decoded selects",
    "muxes",
    needs=(Trait.NESTED_MUXES,),
    cures=("control", "deep"),
    brings=("balance_trees",),
)


def flatten_muxes(circuit: Circuit) -> Circuit:
    """Make a chain or tree of multiplexers one wide one, whose selects decode side by side."""
    readers = circuit.readers()

    def rule(new: Circuit, node: int, args: Word) -> Word | None:
        old_values = circuit.choices(2 * node)[1]
        if not old_values:
            return None
        selects: list[int] = []
        values: list[int] = []
        for select, value, old in zip(args, args[len(old_values) :], old_values, strict=False):
            inner_selects, inner_values = new.choices(value)
            if not 0 < len(inner_selects) < _MAX_LEAVES or len(readers[old >> 1]) > 1:
                inner_selects, inner_values = (TRUE,), (value,)
            selects += [new.and_(select, inner) for inner in inner_selects]
            values += inner_values
        return (new.select(selects, values),)

    return circuit.rebuilt(rule)
