"""`optimize`: the design loop on one design."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from evoharness.cli.arguments import Parser
from evoharness.cli.bar import Bar
from evoharness.cli.config import Config, compose
from evoharness.cli.eda import make_cache, make_flow, prepare_eda
from evoharness.cli.models import Models, dollars_spent
from evoharness.cli.optimize_results import OUTPUTS, write_results
from evoharness.cli.pools import check_executor, make_pool
from evoharness.cli.stopping import resumable
from evoharness.cli.wording import describe_design, describe_limits
from evoharness.declared import parse
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.judge import Judge
from evoharness.errors import UsageError
from evoharness.files import write_whole
from evoharness.runs.journal import writing
from evoharness.runs.limits import Limits
from evoharness.runs.rows import FORMAT
from evoharness.runs.suite import Genome, Task, text_id
from evoharness.search.genome.space import declare
from evoharness.search.header import refuse_differences
from evoharness.search.summary import load
from evoharness.suites.timing.attempt import make_attempt
from evoharness.suites.timing.optimizer import Goal, Optimizer
from evoharness.suites.timing.plateau import TYPICAL_ATTEMPTS
from evoharness.suites.timing.progress import OPTIMIZE_JOURNAL, Progress
from evoharness.suites.timing.suite import measure_start

_FIXED = ("agent", "flow")


def main(argv: list[str]) -> int:
    parser = Parser(
        "optimize", "The same command again, or `resume DIR`, goes on where it stopped."
    )
    parser.add_design()
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--run", type=Path, help="route among the harnesses of this run")
    parser.add_overrides("limits.minutes=5, optimize.target_mhz=1500, optimize.max_area_um2=9000")
    args = parser.parse_intermixed_args(argv)
    config = compose(args.overrides, "optimize")
    named = {"design": args.design, "run": args.run and str(args.run)}
    taken = [name for name in OUTPUTS if (args.out / name).exists()]
    if taken and not (args.out / OPTIMIZE_JOURNAL).exists():
        raise UsageError(f"{args.out} already has a {taken[0]}. Choose another --out.")
    run(parse(Config, config.model_dump() | named), args.out)
    return 0


def run(config: Config, folder: Path) -> None:
    started_s = time.monotonic()
    extra = config.model_extra or {}
    goal = parse(Goal, extra["optimize"], "optimize")
    limits = parse(Limits, config.limits, "limits")
    cache = make_cache(config)
    judge = Judge(load_design(extra["design"]), make_flow(config.flow, cache), cache)
    models = Models.of(config, folder)
    route = _router(config, models, extra["run"])
    check_executor(config)
    versions = partial(prepare_eda, judge.flow)
    identity = {key: getattr(config, key) for key in _FIXED} | {
        "tools": versions(),
        "design": text_id(judge.design.model_dump_json()),
        "optimize.max_area_um2": goal.max_area_um2,
    }
    if config.signoff.designs:
        make_flow(config.signoff.flow, cache).prepare()
    progress = Progress()
    with writing(folder / OPTIMIZE_JOURNAL, progress.apply) as journal, resumable(folder):
        refuse_differences(progress.header.get("identity", identity), identity)
        header = {"format": FORMAT, "identity": identity, "config": config.model_dump()}
        if models.agent:
            models.agent.preflight()
            print(models.agent.estimate(limits.trials, TYPICAL_ATTEMPTS))
        journal.append([{"kind": "optimize", **header}])
        print(f"Optimizing {judge.design.name} with agent={config.agent['name']}.", end=" ")
        print(f"Limits: {describe_limits(limits)}", flush=True)
        start = measure_start(judge)
        print(f"Original: {describe_design(start)}", flush=True)
        attempt = partial(make_attempt, models.designer(thorough=True))
        pool = make_pool(config, attempt, models.account, versions)
        optimizer = Optimizer(
            judge,
            start,
            goal,
            limits,
            journal,
            progress,
            pool.submit,
            route,
            config.workers,
            config.seed,
            remember_all=models.agent is None,
        )
        with closing(pool), Bar(limits, models.account) as bar:
            show = partial(_show, optimizer, folder, bar)
            show()
            ended_by = optimizer.run(started_s, show)
        cost_usd = dollars_spent(models.account, progress.total("cost_usd"))
        write_results(config, folder, optimizer, ended_by, cost_usd)


def _show(optimizer: Optimizer, folder: Path, bar: Bar) -> None:
    progress = optimizer.progress
    best = optimizer.design(progress.base)
    write_whole(folder / "best.v", best.source)
    bar.update(
        f"best {best.timing.fmax_mhz:,.0f} MHz ({best.timing.flow}), "
        f"{len(progress.attempts)} attempts",
        len(progress.trials),
        progress.elapsed_s,
        progress.total("spent_cpu_s"),
        progress.total("cost_usd"),
    )


def _router(config: Config, models: Models, run: str | None) -> Callable[[Task], Genome]:
    declaration = models.declaration(config.genome)
    tools = declaration["genes"]["tools"]
    if not models.agent:
        tools["seed"] = [tool for tool in tools["seed"] if tool not in tools["option_needs"]]
    seed = declare(declaration, provides=models.provides).seed_genome
    if run is None:
        return lambda _: seed
    summary = load(Path(run))
    if "fix_families" not in summary.champion:
        raise UsageError(f"--run {run} did not evolve harnesses for timing.")
    return lambda task: {**seed, **{g: v for g, v in summary.route(task).items() if g in seed}}
