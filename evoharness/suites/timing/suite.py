"""The timing suite: each start of each design is a task."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from evoharness.agents.designers.designer import Designer
from evoharness.agents.designers.rewriter import Rewriter
from evoharness.declared import parse
from evoharness.display import short
from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import BASELINE, Design, load_design
from evoharness.eda_flow.flows.timing import Flow
from evoharness.eda_flow.gate.verdict import Proof
from evoharness.eda_flow.judge import Judge
from evoharness.errors import UsageError
from evoharness.runs.suite import Genome, Result, Task, text_id
from evoharness.search.improving import Improving
from evoharness.settings.design_names import resolve_design
from evoharness.suites.base import BaseSuite, Needs
from evoharness.suites.outputs import Results
from evoharness.suites.setup import Setup
from evoharness.suites.timing.best import (
    DESIGN_FILES,
    fastest,
    kept_attempts,
    sign_off,
    still_accepted,
    write_design,
)
from evoharness.suites.timing.onward import Onward
from evoharness.suites.timing.plateau import (
    DEAR_ATTEMPTS,
    MAX_ATTEMPTS,
    STATE_ATTEMPTS,
    TYPICAL_ATTEMPTS,
)
from evoharness.suites.timing.starts import (
    Recipe,
    Start,
    States,
    make_start,
    task_features,
)
from evoharness.suites.timing.trial import run_attempts
from evoharness.suites.timing.walk import MAX_STEPS, walk_from
from evoharness.suites.timing.wording import describe_gain, describe_technology

_DESCRIPTION = (
    "The agent edits a Verilog design to raise its clock frequency. A task is one design from one "
    "starting point, and a trial is up to {attempts} attempt(s) on it, each a new conversation "
    "that is asked for one fix family. An attempt is `valid` if its design is new and is proved "
    "equivalent to the original, and `refused` if it is wrong or not proved. A trial passes if its "
    "best design meets the target clock, and more speed scores more. The targets: {targets}."
)


class TimingSuite(BaseSuite):
    """A trial has at most so many `attempts`.

    `states` and the steps of a `walk` are further starts for the rewriter. To a model they would be
    generated netlists. A design's own target gives way to `target_gain` times the clock of each
    start, that to `target_mhz`, and that to a state's own.
    """

    provides = ("designs",)

    @classmethod
    def prepare(cls, setup: Setup) -> Needs:
        arguments = {"designer": setup.team.designer(), "flow": setup.flow, "cache": setup.cache}
        settings = {"workers": setup.config.workers, "accept": setup.config.accept}
        lists = (setup.config.suite.get(key) for key in ("designs", "held_out"))
        named = [str(name) for names in lists if isinstance(names, list) for name in names]
        designs = [load_design(resolve_design(name, setup.folder)) for name in named]
        results = Results(
            [f"{top}/*/{file}" for top in ("designs", "signoff") for file in DESIGN_FILES],
            [text for design in designs for text in (design.baseline, *design.starts.values())],
        )
        versions = setup.prepare_eda(*designs)
        return Needs(
            arguments | settings, versions, uses_flow=True, uses_agent=True, results=results
        )

    def __init__(
        self,
        designer: Designer,
        flow: Flow,
        cache: Cache,
        workers: int,
        designs: Sequence[str | Path],
        held_out: Sequence[str | Path] = (),
        target_mhz: float | None = None,
        accept: Proof = "proved",
        attempts: int | str = MAX_ATTEMPTS,
        states: Mapping[str, Mapping[str, object]] | None = None,
        walk: int = 0,
        target_gain: float | None = None,
        improve_every: int | None = None,
    ) -> None:
        if isinstance(designs, str) or isinstance(held_out, str) or not designs:
            raise UsageError("suite.designs and suite.held_out are lists: suite.designs=[fir,alu]")
        if target_mhz is not None and not target_mhz > 0:
            raise UsageError(f"suite.target_mhz must be above 0, not {target_mhz}")
        if target_gain is not None and not target_gain > 1:
            raise UsageError(f"suite.target_gain must be above 1, not {target_gain}")
        if not isinstance(walk, int) or not 0 <= walk <= MAX_STEPS:
            raise UsageError(f"suite.walk must be 0 to {MAX_STEPS}, not {walk}")
        if not (improve_every is None or (isinstance(improve_every, int) and improve_every > 1)):
            raise UsageError(f"suite.improve_every must be 2 or more, not {improve_every}")
        loaded = [load_design(design) for design in (*designs, *held_out)]
        self.judges = {design.name: Judge(design, flow, cache, accept=accept) for design in loaded}
        if len(self.judges) < len(loaded):
            raise UsageError(f"Two designs have one name: {sorted(d.name for d in loaded)}")
        given = parse(States, {"states": states or {}}, "suite").states
        recipes = {
            design.name: own
            for design, own in zip(map(load_design, given), given.values(), strict=True)
            if design in loaded and isinstance(designer, Rewriter)
        }
        steps = walk if isinstance(designer, Rewriter) else 0
        if attempts == "auto":
            of_rewriter = STATE_ATTEMPTS if steps or any(recipes.values()) else MAX_ATTEMPTS
            attempts = of_rewriter if isinstance(designer, Rewriter) else DEAR_ATTEMPTS
        if not isinstance(attempts, int) or not 1 <= attempts <= MAX_ATTEMPTS:
            raise UsageError(f"suite.attempts must be auto, or 1 to {MAX_ATTEMPTS}, not {attempts}")
        self._attempts, self.jobs_per_trial = attempts, min(attempts, TYPICAL_ATTEMPTS)
        self.inert_genes = designer.inert_genes | ({"lessons"} if attempts == 1 else set())
        self.tools = {f"design {d.name}": text_id(d.model_dump_json()) for d in loaded}
        self._designer = designer
        self.starts = _measure_starts(self.judges, recipes, steps, workers)
        self.targets_mhz = {
            (name, start): made.target_mhz
            or target_mhz
            or (target_gain and target_gain * made.state.timing.fmax_mhz)
            or self.judges[name].design.target_mhz
            for (name, start), made in self.starts.items()
        }
        searched = {design.name for design in loaded[: len(designs)]}
        if improve_every:
            to_beat_mhz = {name: self._fastest_start(name)[1] for name in searched}
            self.improving = Improving(improve_every, Onward.after, to_beat_mhz)
        targets = (
            f"{name} {self.targets_mhz[name, BASELINE]:.0f} MHz" for name in sorted(searched)
        )
        self.description = _DESCRIPTION.format(attempts=attempts, targets=", ".join(targets))
        self.tasks = [
            Task(
                f"{name}/{start}",
                task_features(self.judges[name].design, made.state),
                "search" if name in searched else "held_out",
            )
            for (name, start), made in self.starts.items()
        ]

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        name, start = task.id.split("/", 1)
        judge, made = self.judges[name], self.starts[name, start]
        target_mhz, most = self.targets_mhz[name, start], self._attempts
        if isinstance(task, Onward):
            made, most = task.start(judge, made), 1
        return run_attempts(self._designer, genome, judge, made, target_mhz, seed, most)

    def finish(self, setup: Setup) -> Mapping[str, object]:
        folder, to_sign_off = setup.folder, setup.config.signoff.designs
        stored, rewrites, best = kept_attempts(folder), {}, {}
        for name, judge in self.judges.items():
            starts = [made.state for (design, _), made in self.starts.items() if design == name]
            accepted = still_accepted(setup, judge, stored.get(name, ()))
            rewrites[name] = list(islice(accepted, max(1, to_sign_off)))
            after = fastest([*starts, *rewrites[name]])
            path = f"designs/{name}/best.v"
            figures = write_design(setup.outputs, f"designs/{name}/", starts[0], after)
            best[name] = figures | {"path": path}
            setup.display.say(
                f"{name}: {describe_gain(starts[0], after)}\n  {short(folder / path)}"
            )
            fastest_start, mhz = self._fastest_start(name)
            best[name]["start"] = fastest_start if after in starts else None
            if fastest_start != BASELINE:
                setup.display.say(
                    f"  The fastest start that was given, {fastest_start}, has {mhz:,.0f} MHz."
                )
        setup.display.say(describe_technology(*(j.technology.name for j in self.judges.values())))
        fields = {"accept": setup.config.accept, "best_designs": best}
        if not to_sign_off:
            return fields
        signed = {
            name: sign_off(setup, judge, rewrites[name], f"signoff/{name}/")
            for name, judge in self.judges.items()
        }
        return fields | {"signoff": signed}

    def _fastest_start(self, design: str) -> tuple[str, float]:
        """Its name and its clock."""
        own = (
            (s, made.state.timing.fmax_mhz) for (d, s), made in self.starts.items() if d == design
        )
        return max(own, key=lambda pair: pair[1])


def _measure_starts(
    judges: Mapping[str, Judge],
    recipes: Mapping[str, Mapping[str, Recipe]],
    steps: int,
    workers: int,
) -> dict[tuple[str, str], Start]:
    """By the design's name and the start's own."""
    # Most of the work is in child processes, so threads are enough.
    threads = ThreadPoolExecutor(workers)
    try:
        measuring = {
            (name, start): threads.submit(make_start, judge, start, recipe)
            for name, judge in judges.items()
            for start, recipe in _recipes(judge.design, recipes.get(name, {})).items()
        }
        starts = {key: future.result() for key, future in measuring.items()}
        walks = {
            name: threads.submit(walk_from, judge, starts[name, BASELINE], steps)
            for name, judge in judges.items()
        }
        walked = {(name, s): made for name in judges for s, made in walks[name].result().items()}
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    if taken := starts.keys() & walked.keys():
        raise UsageError("suite.walk: {} already has a start named {}.".format(*min(taken)))
    return starts | walked


def _recipes(design: Design, states: Mapping[str, Recipe]) -> dict[str, Recipe | None]:
    """Of every start. A source needs none."""
    sources = dict.fromkeys((BASELINE, *design.starts))
    if taken := sources.keys() & states.keys():
        raise UsageError(f"suite.states: {design.name} already has a start named {min(taken)}.")
    return {**sources, **states}
