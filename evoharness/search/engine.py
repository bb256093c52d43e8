"""Starts or resumes a search on the shared loop."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from evoharness.display import silent
from evoharness.errors import UsageError
from evoharness.runs.header import refuse_changes, run_row
from evoharness.runs.history import History, run_limits
from evoharness.runs.journal import JOURNAL, Journal, writing
from evoharness.runs.limits import Budget, Limits
from evoharness.runs.loop import Loop, OnProgress
from evoharness.runs.rows import LimitsRow, RunRow
from evoharness.runs.suite import Suite
from evoharness.runs.trial import Executor, InlineExecutor
from evoharness.search.genome.space import Space, genome_id
from evoharness.search.improving import Improving
from evoharness.search.planner import SearchPlanner, Strategy
from evoharness.search.prior import Evidence, PriorState, inherit, read_evidence
from evoharness.search.proposer import Proposer
from evoharness.search.settings import SearchSettings
from evoharness.search.strategies.archive_search import ArchiveSearch
from evoharness.search.strategies.baselines import HillClimb, Sampling
from evoharness.search.strategies.evaluation import Evaluation
from evoharness.search.strategies.proposals import ProposerEmitter
from evoharness.search.summary import Summary

FREE_TO_CHANGE = frozenset(
    {"limits", "overrides", "workers", "calls", "executor", "run_dir", "cache_dir"}
)


def evolve(
    suite: Suite,
    space: Space,
    settings: SearchSettings,
    limits: Limits,
    folder: Path,
    *,
    seed: int = 0,
    workers: int = 1,
    calls: int | None = None,
    executor: Executor | None = None,
    config: Mapping[str, Any] | None = None,
    tools: Mapping[str, str] | None = None,
    proposer: Proposer | None = None,
    on_progress: OnProgress = lambda *_: None,
    started_s: float | None = None,
    say: Callable[[str], object] = silent,
    budget: Budget | None = None,
    evaluation: Evaluation | None = None,
    improving: Improving | None = None,
) -> Summary:
    """Run until a limit is reached, going on from the journal in `folder` if there is one.

    The time limit counts from `started_s`, on `time.monotonic`; by default, from now.
    """
    started_s = time.monotonic() if started_s is None else started_s
    calls = calls or workers
    own = {
        "seed": seed,
        "search": settings.model_dump(exclude_none=True),
        "limits": limits.model_dump(),
    }
    maximized = {name: objective.maximize for name, objective in space.objectives.items()}
    header = run_row(
        {**(config or {}), **own}, tools or {}, suite.tasks, genome_id(space.seed_genome), maximized
    )
    header["descriptors"] = [{"name": n, "labels": [*space.labels(n)]} for n in space.descriptors]
    header["inert_genes"] = list(space.inert)
    if evaluation:
        header["policies"] = evaluation.entries
    history = History()
    # More threads would only take cores from the trials, and could change the order of sums.
    with writing(folder / JOURNAL, history.apply) as journal, threadpool_limits(1, "blas"):
        evidence = _evidence(history, journal, settings, space)
        if history.started:
            refuse_changes(_identity(history.run), _identity(header), "run_dir")
        else:
            journal.append([header])
        given = limits.model_dump()
        other_deadline = history.config["limits"] != given and not history.end
        if history.limits != run_limits(given) or other_deadline:
            journal.append([LimitsRow(kind="limits", trial=len(history.trials), limits=given)])
        emitter = ProposerEmitter(proposer, journal) if proposer else None
        strategy = evaluation or _strategy(history, space, settings, emitter, evidence)
        tasks, executor = {task.id: task for task in suite.tasks}, executor or InlineExecutor(suite)
        planner = SearchPlanner(
            history,
            space,
            strategy,
            settings,
            limits,
            seed,
            workers,
            calls,
            tasks,
            executor,
            journal,
            improving,
        )
        if not history.genomes:
            opening = planner.opening()
            if evidence:
                opening.state(PriorState).prior = journal.store(evidence.model_dump_json())
                inherit(opening, evidence)
            journal.append(opening.finish())
        Loop(planner, journal, history, limits, calls, started_s, on_progress, say, budget).run()
    return Summary(history)


def _evidence(
    history: History, journal: Journal, settings: SearchSettings, space: Space
) -> Evidence | None:
    if stored := PriorState.model_validate(history.memory).prior:
        return Evidence.model_validate_json(journal.read_text(stored))
    if settings.prior and settings.name != "archive":
        raise UsageError("search.prior is for search=archive.")
    return read_evidence(Path(settings.prior), space) if settings.prior else None


def _strategy(
    history: History,
    space: Space,
    settings: SearchSettings,
    emitter: ProposerEmitter | None,
    evidence: Evidence | None,
) -> Strategy:
    if settings.name == "archive":
        return ArchiveSearch(history, space, settings, emitter, evidence)
    return Sampling(settings) if settings.name == "sampling" else HillClimb(settings, emitter)


def _identity(row: RunRow) -> dict[str, Any]:
    """All that must stay the same when a search resumes."""
    return {key: value for key, value in row["config"].items() if key not in FREE_TO_CHANGE} | {
        "tools": row["tools"],
        "tasks": {task["id"]: task for task in row["tasks"]},
        "the order of the tasks": [task["id"] for task in row["tasks"]],
        "the objectives": row["objectives"],
        "the descriptors": row["descriptors"],
        "the inert genes": row["inert_genes"],
        "the seed genome": row["seed_genome_id"],
    }
