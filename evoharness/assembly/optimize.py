"""Starts or resumes `optimize`."""

import re
import time
from collections.abc import Callable
from contextlib import closing
from copy import deepcopy
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from evoharness.analysis.export import read_harnesses
from evoharness.eda_flow.judge import Judge
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError
from evoharness.runs.header import refuse_changes
from evoharness.runs.history import History
from evoharness.runs.journal import JOURNAL, writing
from evoharness.runs.limits import describe_end
from evoharness.runs.loop import Loop
from evoharness.runs.rows import RunRow, TrialRow
from evoharness.runs.suite import Genome, StopRun, Task, text_id
from evoharness.search.genome.space import Space
from evoharness.search.policy import Harnesses
from evoharness.suites.optimize.designs import KeptDesigns
from evoharness.suites.optimize.handover import Handover
from evoharness.suites.optimize.history import OptimizeHistory, header
from evoharness.suites.optimize.migration import migrate
from evoharness.suites.optimize.planner import OptimizePlanner
from evoharness.suites.optimize.results import OUTPUTS, claim_results, update_best, write_results
from evoharness.suites.optimize.subject import contracts, design_texts, find_design
from evoharness.suites.setup import OptimizeSetup
from evoharness.suites.timing.attempt import make_attempt
from evoharness.suites.timing.plateau import TYPICAL_ATTEMPTS
from evoharness.suites.timing.starts import measure_start
from evoharness.suites.timing.wording import describe_design

_SHIPPED = files("evoharness.conf") / "policy.json"
_SETS_GENES = re.compile(r"[+~]*(seed_genome(?!=null$)|genome=|genome\.genes)")


def run_optimize(setup: OptimizeSetup) -> None:
    migrate(setup.folder)
    taken = [name for name in OUTPUTS if (setup.folder / name).exists()]
    if taken and not (setup.folder / JOURNAL).exists():
        raise UsageError(f"{setup.folder} already has a {taken[0]}. Choose another --out.")
    try:
        _run(setup, time.monotonic())
    except ToolError as error:
        raise StopRun(f"a tool failed: {error}") from error


def _run(setup: OptimizeSetup, started_s: float) -> None:
    config, team, say = setup.config, setup.team, setup.display.say
    design = find_design(setup)
    claim_results(setup, design)
    judge = Judge(design, setup.flow, setup.cache, accept=config.accept)
    space = _space(setup)
    seed_genome = space.seed_genome
    route = _router(_policy(setup), seed_genome)
    versions = setup.prepare_eda(design)
    texts = design_texts(design)
    tools = versions() | {name: text_id(text) for name, text in texts.items()}
    first = header(config.model_dump(), tools, design.name, seed_genome)
    history = OptimizeHistory()
    with writing(setup.folder / JOURNAL, history.apply) as journal:
        if history.started:
            was, now = contracts(setup.folder, history.run, design)
            refuse_changes(was | _identity(history.run), now | _identity(first), "--out")
        for text in texts.values():
            journal.store(text)
        team.preflight(space, seed_only=config.run is None)
        if team.agent:
            say(team.agent.estimate(config.limits.trials, TYPICAL_ATTEMPTS))
        rows = history.settings_rows(first["config"], seed_genome)
        journal.append(rows if history.started else [first, *rows])
        limits = f"Limits: {config.limits.describe()}"
        say(f"Optimizing {design.name} with agent={config.agent['name']}. {limits}")
        original = measure_start(judge)
        say(f"Original: {describe_design(original)}")
        designs = KeptDesigns(judge, original, config.optimize.max_area_um2, history, journal)
        designs.update()
        if remeasured := designs.remeasured():
            say(remeasured)

        def show(_history: History, _trial: TrialRow | None, elapsed_s: float) -> None:
            designs.update()
            best = designs.judged[designs.best]
            update_best(setup, best)
            proved = best is original or best.verdict.proof == "proved"
            mark = "" if proved else ", not proved"
            speed = f"best {best.timing.fmax_mhz:,.0f} MHz ({best.timing.flow}{mark})"
            status = f"{speed}, {len(history.trials)} attempts"
            setup.show_progress(status, history, len(history.rounds), elapsed_s)

        handover = Handover(designs, config.optimize.target_mhz)
        attempt = partial(
            make_attempt, team.designer(small_patches=True, whole=config.optimize.whole)
        )
        with closing(setup.pool(attempt, versions)) as pool:
            planner = OptimizePlanner(
                config,
                history,
                designs,
                handover,
                route,
                pool.submit,
                is_rewriter=team.agent is None,
            )
            # Here limits.trials counts rounds, which only the planner knows of.
            others = config.limits.model_copy(update={"trials": None})
            budget, workers = team.budget(jobs_per_trial=1), config.workers
            loop = Loop(planner, journal, history, others, workers, started_s, show, say, budget)
            end = loop.run()
        write_results(setup, history, handover, describe_end(end["reason"]))


def _identity(row: RunRow) -> dict[str, Any]:
    """All that must stay the same when `optimize` goes on, beside the design's contract."""
    config = row["config"]
    tools = {
        name: version for name, version in row["tools"].items() if name not in ("design", "origin")
    }
    fixed = {"agent": config["agent"], "flow": config["flow"], "tools": tools}
    return fixed | {"optimize.max_area_um2": config["optimize"]["max_area_um2"]}


def _space(setup: OptimizeSetup) -> Space:
    """The rewriter goes without the tools that only a model can call."""
    declaration = deepcopy(setup.config.genome)
    tools = declaration.get("genes", {}).get("tools", {})
    if not setup.team.agent and "option_needs" in tools:
        tools["seed"] = [tool for tool in tools["seed"] if tool not in tools["option_needs"]]
    return setup.team.space(declaration)


def _policy(setup: OptimizeSetup) -> Harnesses | None:
    """The shipped one was evolved for the rewriter, and gives way to any genes of the user's."""
    config = setup.config
    if config.run is not None:
        given = read_harnesses(Path(config.run), "--run")
        if not all("fix_families" in genome for genome in given.genomes.values()):
            raise UsageError(f"--run {config.run} did not evolve harnesses for timing.")
        return given
    if setup.team.agent or any(_SETS_GENES.match(word) for word in config.overrides):
        return None
    return Harnesses.model_validate_json(_SHIPPED.read_bytes())


def _router(policy: Harnesses | None, seed_genome: Genome) -> Callable[[Task], Genome]:
    def route(task: Task) -> Genome:
        routed = policy.route(task.features) if policy else {}
        return {gene: routed.get(gene, value) for gene, value in seed_genome.items()}

    return route
