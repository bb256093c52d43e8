"""The moves, and the recipes that they add up to.

A recipe is a set of moves with at most one in each slot. A design is always made from its start
and its whole recipe, so the order in which the moves were found makes no difference.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.passes.move import Move
from evoharness.eda_flow.rewrites.traits import Trait

Recipe = tuple[str, ...]
"""Names of moves, in the order of `MOVES`."""


_TREES = ("merge_sums", "balance_trees")
_PIPELINED = ("all_stages", "retime", *_TREES, "copy_registers")
_STRUCTURAL_FAMILIES = ("pipeline_register", "loop_restructure")
_STRUCTURAL_SLOTS = ("stages", "accumulators", "feedback", "collapse")

# Within a family the mildest comes first, for an agent that cannot see what the design needs.
MOVES = (
    Move(
        "clean_up",
        "micro_optimization",
        "Share equal logic and drop redundant gates with ABC, at no more depth",
        "abc",
    ),
    Move(
        "brent_kung_adders",
        "micro_optimization",
        "Build adders with the fewest prefix gates, for shorter wires",
        "adder",
        needs=(Trait.ADDERS,),
        long_shot=True,
    ),
    Move(
        "pipeline_reset",
        "micro_optimization",
        "Send the reset down the added stages with the data, so that registers need no reset pin",
        "reset",
        needs=(Trait.LATENCY, Trait.SLOW_RESET),
        cures=("shallow",),
        long_shot=True,
    ),
    Move(
        "merge_sums",
        "logic_restructure",
        "Turn chains of additions and products into one compressor tree and one adder",
        "sums",
        needs=(Trait.CHAINED_SUMS,),
        cures=("arithmetic", "deep"),
        brings=("balance_trees",),
    ),
    Move(
        "balance_trees",
        "logic_restructure",
        "Turn chains of AND, OR and XOR into trees, the latest input last",
        "trees",
        cures=("deep",),
    ),
    Move(
        "flatten_muxes",
        "logic_restructure",
        "Turn chains of multiplexers into one AND-OR level with decoded selects",
        "muxes",
        needs=(Trait.NESTED_MUXES,),
        cures=("control", "deep"),
        brings=("balance_trees",),
    ),
    Move(
        "kogge_stone_adders",
        "logic_restructure",
        "Build adders with the least depth and fanout",
        "adder",
        needs=(Trait.ADDERS,),
        cures=("arithmetic",),
        long_shot=True,
    ),
    Move(
        "sklansky_adders",
        "logic_restructure",
        "Build adders with the least depth from fewer gates, at a higher fanout",
        "adder",
        needs=(Trait.ADDERS,),
        long_shot=True,
    ),
    Move(
        "shallow_logic",
        "logic_restructure",
        "Restructure all logic for the least depth with ABC",
        "abc",
        cures=("control", "deep"),
        long_shot=True,
    ),
    Move(
        "collapse_logic",
        "logic_restructure",
        "Build each function of up to 24 signals afresh from its truth table, with ABC",
        "collapse",
        cures=("control", "deep", "loop"),
    ),
    Move(
        "booth_multipliers",
        "logic_restructure",
        "Halve the partial products with radix-4 Booth recoding",
        "multiplier",
        needs=(Trait.WIDE_PRODUCTS,),
        long_shot=True,
    ),
    Move(
        "half_stages",
        "pipeline_register",
        "Add up to half of the allowed stages, placed by timing",
        "stages",
        needs=(Trait.LATENCY,),
        brings=_TREES,
    ),
    Move(
        "all_stages",
        "pipeline_register",
        "Add as many of the allowed stages as shorten the period, placed by timing",
        "stages",
        needs=(Trait.LATENCY,),
        brings=_TREES,
        cures=("deep", "port"),
    ),
    Move(
        "ripple_adders",
        "pipeline_register",
        "Build ripple-carry adders and cut them with stages, so that each bit runs a little later",
        "adder",
        needs=(Trait.ADDERS, Trait.LATENCY),
        brings=_PIPELINED,
        long_shot=True,
    ),
    Move(
        "retime",
        "retiming",
        "Move the design's own registers too, for the shortest period",
        "retiming",
        needs=(Trait.REGISTERS,),
        cures=("deep", "port"),
    ),
    Move(
        "retime_with_margin",
        "retiming",
        "Retime, with a margin on the stages outside feedback loops",
        "retiming",
        needs=(Trait.REGISTERS, Trait.LOOPS),
        cures=("shallow",),
        long_shot=True,
    ),
    Move(
        "hoist_enables",
        "loop_restructure",
        "Take enables, loads and other terms out of accumulator loops, into earlier stages",
        "accumulators",
        needs=(Trait.ACCUMULATORS,),
        cures=("loop",),
        brings=_PIPELINED,
    ),
    Move(
        "carry_save",
        "loop_restructure",
        "Keep accumulators as sums and carries, and add the two after the read multiplexer",
        "accumulators",
        needs=(Trait.ACCUMULATORS, Trait.LATENCY),
        cures=("loop", "arithmetic", "deep"),
        brings=(*_PIPELINED, "pipeline_reset"),
    ),
    Move(
        "segment_accumulators",
        "loop_restructure",
        "Save an accumulator's carry after every four bits: fewer registers than carry-save",
        "accumulators",
        needs=(Trait.ACCUMULATORS, Trait.LATENCY),
        brings=(*_PIPELINED, "pipeline_reset"),
        long_shot=True,
    ),
    Move(
        "feedback_last",
        "loop_restructure",
        "Feed a loop's own state into its trees last, so that the rest can go to earlier stages",
        "feedback",
        needs=(Trait.OTHER_LOOPS, Trait.LATENCY),
        cures=("loop",),
        brings=_PIPELINED,
    ),
    Move(
        "copy_registers",
        "fanout_reduction",
        "Copy each register that has over 12 readers",
        "fanout",
        needs=(Trait.CLOCK,),
        cures=("fanout",),
    ),
)
FAMILIES = tuple(dict.fromkeys(move.family for move in MOVES))
_BY_NAME = {move.name: move for move in MOVES}


def describe(recipe: Recipe) -> list[str]:
    return [f"{name}: {_BY_NAME[name].description}" for name in recipe]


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


def structure_of(recipe: Recipe) -> Recipe:
    """The moves that set the design's shape, without those that tune it."""
    return tuple(name for name in recipe if _BY_NAME[name].slot in _STRUCTURAL_SLOTS)


def extended(recipe: Recipe, move: Move, traits: frozenset[Trait]) -> Recipe:
    """The recipe with one more move, which with its companions displaces milder ones.

    A change of structure drops the tuning that suited the old structure. That also leads many
    histories to one design, which the cache then has.
    """
    kept = structure_of(recipe) if move.family in _STRUCTURAL_FAMILIES else recipe
    slots = {_BY_NAME[name].slot: name for name in kept}
    slots |= {new.slot: new.name for new in untried(kept, [move, *_companions(move, traits)])}
    return recipe_of(slots.values(), traits)


def _companions(move: Move, traits: frozenset[Trait]) -> list[Move]:
    return [_BY_NAME[name] for name in move.brings if traits.issuperset(_BY_NAME[name].needs)]
