"""The emitter that asks a proposer: gathers its evidence, then checks and records its answer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from evoharness.errors import UsageError
from evoharness.runs.history import Trial
from evoharness.runs.journal import Journal
from evoharness.runs.rows import ProposalRow
from evoharness.runs.suite import StopRun
from evoharness.runs.trial import json_object
from evoharness.search.genome.genes import InvalidGenome
from evoharness.search.genome.space import Edit, diff, genome_id
from evoharness.search.proposer import Evidence, Parent, Proposal, Proposer, Relative, TaskRecord
from evoharness.search.step import Candidate, Step

SHOWN_TRIALS = 24
SHOWN_RELATIVES = 40
SHOWN_BLOCKED = 12


@dataclass(frozen=True)
class ProposerEmitter:
    proposer: Proposer
    journal: Journal

    def emit(self, step: Step, parents: Sequence[str], trigger: str) -> str | None:
        """Return the id of the new genome, or None if the proposal was blocked."""
        key = f"proposal-{step.run_seed}-{step.common.proposals_asked}"
        step.common.proposals_asked += 1
        if key not in step.history.proposals:
            self._ask(step, key, parents, trigger)
        row = step.history.proposals[key]
        if row["blocked"]:
            return None
        edits = [Edit(**edit) for edit in row["edits"]]
        genome = step.space.apply(step.genome(row["parents"][0]), edits)
        origin = row["trigger"], row["rationale"], row["cost_usd"]
        return step.enrol(Candidate(genome, "proposer", tuple(row["parents"]), *origin))

    def _ask(self, step: Step, key: str, parents: Sequence[str], trigger: str) -> None:
        evidence = self._evidence(step, key, parents, trigger)
        try:
            proposal = self.proposer.propose(evidence)
        except (StopRun, UsageError):
            raise
        except Exception as error:
            proposal = Proposal(f"{type(error).__name__}: {error}")
        blocked = evidence.check(proposal.edits)
        child = None if blocked else step.space.apply(step.genome(parents[0]), proposal.edits)
        row = ProposalRow(
            kind="proposal",
            key=key,
            trial=step.seen,
            parents=list(parents),
            trigger=trigger,
            rationale=proposal.rationale,
            # A blocked value may be anything, such as NaN, and the journal holds only JSON.
            edits=[json_object(vars(edit)) for edit in proposal.edits],
            genome_id=genome_id(child) if child else None,
            blocked=blocked,
            cost_usd=proposal.cost_usd,
            transcript=self.journal.store(proposal.transcript) if proposal.transcript else None,
        )
        self.journal.append([row])

    def _evidence(self, step: Step, key: str, names: Sequence[str], trigger: str) -> Evidence:
        parents = [self._parent(step, name) for name in names]
        attempts = [a for parent in parents for trial in parent.trials for a in trial["attempts"]]
        named = {value for a in attempts for value in a.values() if isinstance(value, str)}

        def read_text(name: str) -> str:
            if name not in named:
                raise KeyError(name)
            return self.journal.read_text(name)

        def check(edits: Sequence[Edit]) -> str | None:
            if not edits:
                return "it makes no edit"
            try:
                child = genome_id(step.space.apply(parents[0].genome, edits))
            except InvalidGenome as error:
                return str(error)
            if not step.knows(child):
                return None
            return f"it repeats {child}, which was already tried ({_verdict(step, child)[0]})"

        blocked = [p for p in step.history.proposals.values() if p["blocked"]][-SHOWN_BLOCKED:]
        lineage = [_relative(step, name) for name in _family(step, names)]
        ran = {task_id for parent in parents for task_id in parent.results}
        features = {t["id"]: t["features"] for t in step.history.run["tasks"] if t["id"] in ran}
        return Evidence(
            key, step.space, trigger, parents, lineage, blocked, read_text, check, features
        )

    def _parent(self, step: Step, name: str) -> Parent:
        trials = _search_trials(step, name)
        by_task = defaultdict(list)
        for trial in trials:
            if trial.values:
                by_task[trial.order.task_id].append(trial)
        results = {
            task_id: TaskRecord(len(own), sum(t.outcome == "passed" for t in own), _means(own))
            for task_id, own in by_task.items()
        }
        rows = [self.journal.read_row(trial.offset) for trial in trials[-SHOWN_TRIALS:]]
        stops = Counter(f"{row['outcome']}: {row['detail']}".removesuffix(": ") for row in rows)
        return Parent(name, step.genome(name), results, dict(stops), rows)


def _family(step: Step, parents: Sequence[str]) -> list[str]:
    """The parents' tried ancestors and children, and all that the proposer wrote, oldest first."""
    genomes = step.history.genomes
    line, unvisited = set(), list(parents)
    while unvisited:
        if (name := unvisited.pop()) not in line:
            line.add(name)
            unvisited += genomes[name]["parents"]
    kin = [n for n, row in genomes.items() if n in line or line.intersection(row["parents"])]
    kin = [name for name in kin if _search_trials(step, name)]
    written = [name for name, row in genomes.items() if row["emitter"] == "proposer"]
    # Cheap mutations must not crowd out what the proposer has to avoid writing again.
    shown = list(dict.fromkeys([*parents, *written[::-1], *kin[::-1]]))[:SHOWN_RELATIVES]
    return [name for name in genomes if name in shown]


def _relative(step: Step, name: str) -> Relative:
    row = step.history.genomes[name]
    scored = [trial for trial in _search_trials(step, name) if trial.values]
    changed = diff(step.genome(row["parents"][0]), row["genome"]) if row["parents"] else {}
    origin = row["parents"], row["emitter"], row["rationale"], changed
    return Relative(name, *origin, len(scored), _means(scored), *_verdict(step, name))


def _verdict(step: Step, name: str) -> tuple[str, str]:
    history = step.history
    decision = next((d for d in reversed(history.decisions) if d["challenger"] == name), None)
    # A decision's sentence has figures from validation tasks, which the proposer may not learn.
    reason = decision["reason"] if decision and not history.task_ids("validation") else ""
    if name == history.champion_id:
        return "champion", reason
    if decision:
        return decision["verdict"], reason
    if name in history.elite_ids:
        return "elite", ""
    return "retired" if step.trials_of(name) else "untried", ""


def _search_trials(step: Step, name: str) -> list[Trial]:
    searched = set(step.history.task_ids("search"))
    return [trial for trial in step.trials_of(name) if trial.order.task_id in searched]


def _means(trials: Sequence[Trial]) -> dict[str, float]:
    names = trials[0].values if trials else ()
    return {name: fmean(trial.values[name] for trial in trials) for name in names}
