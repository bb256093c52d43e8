"""The agent that needs no model: it adds one move of the drawn family to the best design's recipe.

It draws no random numbers. Equal briefs give equal designs, so the cache answers most attempts.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evoharness.agents.designers.designer import Brief, Submission
from evoharness.agents.designers.submitted import guarded_tier1
from evoharness.eda_flow.flows.timing import Timing
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.passes.move import Move
from evoharness.eda_flow.rewrites.recipes import MOVES, Recipe, extended, structure_of, untried
from evoharness.eda_flow.rewrites.rewrite import Rewritten, rewrite, traits_of
from evoharness.runs.suite import Genome

MAX_DRAFTS = 2
DEEP_GATES = 8
BUSY_FANOUT = 8


class _Draft(NamedTuple):
    move: Move
    design: Rewritten


@dataclass(frozen=True)
class Rewriter:
    thorough: bool = False
    """Also try the long shots, and stack tuning moves in place of trying one at a time.

    For `optimize`. A search runs many trials from one start, and can afford only a few designs.
    """

    inert_genes = frozenset(
        {"prompt", "guardrails", "reports.summary_slack", "reports.tier1_stats"}
    )

    def submit(self, genome: Genome, brief: Brief) -> Submission:
        sighted = "critical_path" in genome["reports"]
        signs = symptoms(brief.best.timing) if sighted else frozenset[str]()
        allowed = [move for move in MOVES if self.thorough or not move.long_shot]
        moves = [move for move in untried(brief.moves, allowed) if move.family == brief.family]
        moves.sort(key=lambda move: -len(signs.intersection(move.cures)))
        log: list[str] = []
        base = brief.moves if self.thorough else structure_of(brief.moves)
        drafts = _drafts(brief, base, moves, log)
        checks = "tier1_check" in genome["tools"]
        draft = _checked(brief, drafts, log) if checks else next(drafts, None)
        activation = json.dumps(
            {
                "family": brief.family,
                "critical_path": sorted(signs) if sighted else None,
                "tier1_check": checks,
                "lessons": len(brief.lessons),
                "order": [move.name for move in moves],
            }
        )
        if draft is None:
            cause = "; ".join([f"no {brief.family} move is left", *log])
            return Submission("exhausted", diagnosis=cause, activation=activation)
        return Submission(
            "submitted",
            draft.design.source,
            goal=draft.move.description,
            diagnosis=_diagnosis(brief.best.timing, signs) if sighted else "",
            moves=draft.design.moves,
            transcript="\n".join([*log, f"{draft.move.name}: submitted"]),
            activation=activation,
            certificate=draft.design.certificate,
        )


def symptoms(timing: Timing) -> frozenset[str]:
    """What the slowest path shows, in the words of `Move.cures`."""
    feature = defaultdict(float, timing.features)
    steps = timing.paths[0].steps if timing.paths else ()
    shown = {
        "loop": feature["in_loop"] >= 0.5,
        "port": max(feature["at_input"], feature["at_output"]) >= 0.5,
        "deep": feature["logic_depth"] >= DEEP_GATES,
        "shallow": feature["logic_depth"] < DEEP_GATES,
        "arithmetic": feature["share_xor"] >= 0.15,
        "control": feature["share_xor"] < 0.15,
        "fanout": any(step.fanout > BUSY_FANOUT for step in steps),
    }
    return frozenset(name for name, present in shown.items() if present)


def _diagnosis(timing: Timing, signs: frozenset[str]) -> str:
    ends = "".join(f" from {path.start} to {path.end}" for path in timing.paths[:1])
    return f"The slowest path{ends} shows: {', '.join(sorted(signs))}."


def _drafts(brief: Brief, base: Recipe, moves: Sequence[Move], log: list[str]) -> Iterator[_Draft]:
    """The design that each move leads to, unless it is no change, unproved, or in a lesson."""
    start = (brief.judge.design, brief.start.verdict.screened, brief.start.verdict.latency)
    cache, certificate = brief.judge.cache, brief.start.certificate
    for move in moves:
        try:
            recipe = extended(base, move, traits_of(*start, cache))
            if any(lesson.moves == recipe for lesson in brief.lessons):
                raise NotApplicable("tried before")
            design = rewrite(*start, recipe, cache, certificate)
            if design.module == rewrite(*start, brief.moves, cache, certificate).module:
                raise NotApplicable("changes nothing")
            verdict = brief.judge.source(design.source, design.certificate).verdict
            if verdict.stage == "proof" and verdict.proof != "proved":
                raise NotApplicable("its certificate does not prove it")
        except NotApplicable as reason:
            log.append(f"{move.name}: {reason}")
        else:
            yield _Draft(move, design)


def _checked(brief: Brief, drafts: Iterator[_Draft], log: list[str]) -> _Draft | None:
    """The first draft that beats the best design at tier 1, or else the least slow."""
    to_beat_ns = (brief.best.tier1 or brief.best.timing).period_ns
    tested: list[tuple[float, _Draft]] = []
    for draft in itertools.islice(drafts, MAX_DRAFTS):
        judged = guarded_tier1(brief.judge, draft.design.source, draft.design.certificate)
        period_ns = judged.tier1.period_ns if judged.tier1 else float("inf")
        tested.append((period_ns, draft))
        found = f"{period_ns:.3f} ns" if judged.tier1 else judged.verdict.reason
        log.append(f"{draft.move.name}: tier 1 gives {found}")
        if period_ns < to_beat_ns:
            break
    return min(tested, key=lambda pair: pair[0])[1] if tested else None
