"""The moves, and the recipes that they add up to.

A recipe is a set of moves with at most one in each slot. A design is always made from its start
and its whole recipe, so the order in which the moves were found makes no difference.
"""

from collections.abc import Iterable, Sequence

from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.passes import (
    accumulators,
    adders,
    comparisons,
    gates,
    multipliers,
    muxes,
    registers,
    resets,
    resynthesis,
    retiming,
    sums,
)
from evoharness.eda_flow.rewrites.passes.move import Move, Trait

Recipe = tuple[str, ...]
"""Names of moves, in the order of `MOVES`."""


_STRUCTURAL_FAMILIES = ("pipeline_register", "loop_restructure")
_STRUCTURAL_SLOTS = ("stages", "accumulators", "feedback", "collapse")

# Within a family the mildest comes first, for an agent that cannot see what the design needs.
MOVES = (
    resynthesis.CLEAN_UP,
    adders.BRENT_KUNG_ADDERS,
    resets.PIPELINE_RESET,
    sums.MERGE_SUMS,
    sums.MERGE_SHARED_SUMS,
    comparisons.CARRY_FREE_EQUALITY,
    gates.BALANCE_TREES,
    muxes.FLATTEN_MUXES,
    adders.TIMED_ADDERS,
    adders.KOGGE_STONE_ADDERS,
    adders.SKLANSKY_ADDERS,
    resynthesis.SHALLOW_LOGIC,
    resynthesis.COLLAPSE_LOGIC,
    multipliers.BOOTH_MULTIPLIERS,
    retiming.HALF_STAGES,
    retiming.ALL_STAGES,
    adders.RIPPLE_ADDERS,
    retiming.RETIME_HALFWAY,
    retiming.RETIME,
    retiming.RETIME_WITH_MARGIN,
    accumulators.HOIST_ENABLES,
    accumulators.CARRY_SAVE,
    accumulators.SEGMENT_ACCUMULATORS,
    gates.FEEDBACK_LAST,
    registers.COPY_REGISTERS,
)
FAMILIES = tuple(dict.fromkeys(move.family for move in MOVES))
_BY_NAME = {move.name: move for move in MOVES}


def recipe_of(names: Iterable[str], traits: frozenset[Trait]) -> Recipe:
    """The moves named, with their companions in the slots that are still free."""
    slots: dict[str, Move] = {}
    for name in names:
        if name not in _BY_NAME:
            raise NotApplicable(f"there is no move {name!r}; there are {', '.join(_BY_NAME)}")
        move = _BY_NAME[name]
        if missing := [trait.value for trait in move.needs if trait not in traits]:
            raise NotApplicable(f"{name} needs {missing[0]}")
        if slots.setdefault(move.slot, move) != move:
            raise NotApplicable(f"{name} and {slots[move.slot].name} exclude each other")
    for move in list(slots.values()):
        for companion in _companions(move, traits):
            slots.setdefault(companion.slot, companion)
    if "reset" in slots and "stages" not in slots:
        raise NotApplicable("pipeline_reset needs added stages")
    return tuple(move.name for move in MOVES if move in slots.values())


def untried(recipe: Recipe, moves: Sequence[Move]) -> list[Move]:
    """Those of `moves` that the recipe neither has nor has superseded."""
    reached = {_BY_NAME[name].slot: MOVES.index(_BY_NAME[name]) for name in recipe}
    return [move for move in moves if MOVES.index(move) > reached.get(move.slot, -1)]


def extended(recipe: Recipe, move: Move, traits: frozenset[Trait]) -> Recipe:
    """The recipe with one more move, which with its companions displaces milder ones.

    A change of structure drops the tuning that suited the old structure. That also leads many
    histories to one design, which the cache then has.
    """
    structure = tuple(name for name in recipe if _BY_NAME[name].slot in _STRUCTURAL_SLOTS)
    kept = structure if move.family in _STRUCTURAL_FAMILIES else recipe
    slots = {_BY_NAME[name].slot: name for name in kept}
    slots |= {new.slot: new.name for new in untried(kept, [move, *_companions(move, traits)])}
    return recipe_of(slots.values(), traits)


def _companions(move: Move, traits: frozenset[Trait]) -> list[Move]:
    return [_BY_NAME[name] for name in move.brings if traits.issuperset(_BY_NAME[name].needs)]
