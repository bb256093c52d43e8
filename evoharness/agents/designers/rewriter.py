"""The agent that needs no model: it adds one move of the drawn family to the best design's plan.

Equal genomes and briefs give equal designs, whatever the seed, so the cache answers a repeat.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple

from evoharness.agents.designers.designer import UNDO, Brief, Submission
from evoharness.agents.designers.drafting import Drafting, Idea
from evoharness.agents.designers.effort import Effort
from evoharness.agents.designers.ideas import Ideas
from evoharness.agents.designers.submitted import guarded_tier1
from evoharness.eda_flow.flows.timing import Timing
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.cells.moves import CELL_MOVES
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.recipes import MOVES
from evoharness.eda_flow.rewrites.rewrite import Rewritten
from evoharness.eda_flow.tools.meter import metered
from evoharness.runs.suite import Genome

MAX_DRAFTS = 2
DEEP_GATES = 8
BUSY_FANOUT = 8


class _Draft(NamedTuple):
    idea: Idea
    design: Rewritten


@dataclass(frozen=True)
class Rewriter:
    small_patches: bool = False
    """Also submit edits of statements alone, which seldom give the fastest design."""
    whole: bool = False
    """Replace all of a design wherever that can be done, however large the patch."""

    inert_genes = frozenset(
        {"prompt", "guardrails", "reports.summary_slack", "reports.tier1_stats"}
    )

    def submit(self, genome: Genome, brief: Brief) -> Submission:
        with metered() as meter:
            return self._submit(genome, Drafting(brief, meter))

    def _submit(self, genome: Genome, drafting: Drafting) -> Submission:
        brief = drafting.brief
        sighted = "critical_path" in genome["reports"]
        signs = symptoms(brief.best.timing) if sighted else frozenset[str]()
        moves = [move for move in (*MOVES, *CELL_MOVES) if move.family == brief.family]
        moves.sort(key=lambda move: (move.long_shot, -len(signs.intersection(move.cures))))
        effort, log = Effort.of(genome), list[str]()
        checks = "tier1_check" in genome["tools"]
        ideas = Ideas(
            drafting, moves, effort, log, whole=self.whole, small_patches=self.small_patches
        )
        drafts = _drafts(drafting, ideas, checks, log)
        draft = (
            _checked(brief, drafts, log) if checks and brief.family != UNDO else next(drafts, None)
        )
        activation = json.dumps(
            {
                "family": brief.family,
                "critical_path": sorted(signs) if sighted else None,
                "tier1_check": checks,
                "lessons": len(brief.lessons),
                "order": [move.name for move in moves if effort.tries or move in MOVES],
                **asdict(effort),
            }
        )
        if draft is None and not drafting.has_cpu():
            return Submission("timeout", diagnosis="its CPU time ran out", activation=activation)
        if draft is None:
            cause = "; ".join([f"no {brief.family} move is left", *log])
            return Submission("exhausted", diagnosis=cause, activation=activation)
        return Submission(
            "submitted",
            draft.design.source,
            goal=draft.idea.goal,
            diagnosis=_diagnosis(brief.best.timing, signs) if sighted else "",
            moves=draft.design.moves,
            transcript="\n".join([*log, f"{draft.idea.name}: submitted"]),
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


def _drafts(drafting: Drafting, ideas: Ideas, checks: bool, log: list[str]) -> Iterator[_Draft]:
    """The design that each idea leads to, unless it is no change, unproved, or in a lesson."""
    try:
        for idea in ideas:
            try:
                yield _Draft(idea, _draft(drafting, ideas, idea, checks))
            except NotApplicable as reason:
                log.append(f"{idea.name}: {reason}")
            if not drafting.has_cpu():
                return
    except (NotApplicable, Refusal) as reason:
        log.append(str(reason))


def _draft(drafting: Drafting, ideas: Ideas, idea: Idea, checks: bool) -> Rewritten:
    brief = drafting.brief

    def code(plan: Plan) -> list[str]:
        return screen(drafting.made(plan).source, synthesis=True).split()

    def check_new(plan: Plan) -> None:
        if drafting.is_tried(plan):
            raise NotApplicable("tried before")

    check_new(plan := idea.plan)
    if (
        idea.instead_of is not None
        and not idea.instead_of.steps
        and code(plan) == code(idea.instead_of)
    ):
        raise NotApplicable("changes nothing")
    if brief.family == UNDO:
        if (mhz := drafting.timed(plan, placed=True).fmax_mhz) < brief.target_mhz:
            raise NotApplicable(f"it would then run at {mhz:,.0f} MHz")
    elif plan.ends and checks and not plan.steps:
        plan = ideas.widened(plan)
    design = drafting.made(plan)
    check_new(Plan.of(design.moves))
    verdict = brief.judge.source(design.source, design.certificate).verdict
    if verdict.stage == "proof" and verdict.proof != "proved":
        raise NotApplicable(f"its certificate does not prove it. {verdict.reason}")
    return design


def _checked(brief: Brief, drafts: Iterator[_Draft], log: list[str]) -> _Draft | None:
    """The first that beats the best design at tier 1 or in its estimate; or the least slow."""
    to_beat_ns = brief.best.quick_timing.period_ns
    tested: list[tuple[float, _Draft]] = []
    for draft in itertools.islice(drafts, MAX_DRAFTS):
        judged = guarded_tier1(
            brief.judge, draft.design.source, draft.design.certificate, draft.design.moves
        )
        period_ns = judged.tier1.period_ns if judged.tier1 else float("inf")
        tested.append((period_ns, draft))
        found = f"{period_ns:.3f} ns" if judged.tier1 else judged.verdict.reason
        log.append(f"{draft.idea.name}: tier 1 gives {found}")
        if period_ns < to_beat_ns or (draft.idea.plan.steps and judged.tier1):
            break
    return min(tested, key=lambda pair: pair[0])[1] if tested else None
