"""What the suites share in which a trial is one job: its standing parts, and its result."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evoharness.agents.backends.job import Agent, Job, Work
from evoharness.eda_flow.tools.meter import metered
from evoharness.runs.rows import Attempt
from evoharness.runs.suite import Genome, Outcome, Result, Split, Task, digest, text_id
from evoharness.search.genome.space import genome_id
from evoharness.suites.base import BaseSuite, Needs
from evoharness.suites.setup import Setup

_MODEL_GENES = frozenset({"max_turns", "force_answer", "effort", "model"})
"""The genes that `_harnessed` can apply only where it runs the conversation."""

_SPLITS: tuple[Split, ...] = ("search", "search", "validation", "held_out")


@dataclass(frozen=True)
class Grade:
    outcome: Outcome
    reason: str
    """Goes into the journal, which the proposer reads, so it never gives the answer away."""
    points: float = 0.0
    """Where a suite gives partial credit."""


class SingleJobSuite(BaseSuite):
    @classmethod
    def prepare(cls, setup: Setup) -> Needs:
        agent = setup.team.required_agent(f"The {setup.config.experiment} experiment")
        return Needs({"agent": agent}, uses_agent=True)

    def __init__(self, agent: Agent, tool_genes: Collection[str]) -> None:
        """`tool_genes` act only through the suite's own tools."""
        self._agent = agent
        self.inert_genes = frozenset() if agent.uses_tools else _MODEL_GENES.union(tool_genes)

    def run(self, genome: Genome, task: Task, seed: int) -> Result:
        with metered() as meter:
            result = self._trial(genome, task, f"{genome_id(genome)}/{task.id}/{seed}")
        return replace(result, spent_cpu_s=meter.spent_s)

    @abstractmethod
    def _trial(self, genome: Genome, task: Task, job_key: str) -> Result: ...

    def _harnessed(self, job: Job, genome: Genome, texts: Mapping[str, Sequence[str]]) -> Job:
        """Give `job` the genome's prompt, the `texts` of other genes, and its limits."""
        said = {"prompt": [genome["prompt"]], **texts}
        if self._agent.uses_tools:
            said["max_turns"] = [
                f"You have {genome['max_turns']} turns, the final answer included."
            ]
            job = replace(
                job,
                max_turns=genome["max_turns"],
                force_answer=genome["force_answer"],
                effort=genome["effort"],
                model=genome.get("model"),
            )
        instructions = "\n\n".join(text for texts in said.values() for text in texts if text)
        evidence, harness = {**job.evidence, **said}, genome.get("files", {})
        return replace(job, instructions=instructions, evidence=evidence, harness=harness)


def unanswered(work: Work) -> Grade | None:
    """The grade of a job that ended with no answer, which keeps the kind of its failure."""
    return None if work.outcome == "answered" else Grade(work.outcome, work.detail)


def result_of(
    work: Work, grade: Grade, metrics: Mapping[str, float], texts: Mapping[str, str], **facts: Any
) -> Result:
    """One trial of one attempt. `texts` are stored beside the journal and `facts` in it."""
    named = {"transcript": work.transcript, "activation": work.activation, **texts}
    stored = {name: text for name, text in named.items() if text}
    counts = {"turns": work.turns, "cost_usd": work.cost_usd, **metrics}
    attempt = Attempt(index=0, outcome=grade.outcome, reason=grade.reason)
    own = {"forced": work.forced, **counts, **facts}
    own |= {name: text_id(text) for name, text in stored.items()}
    return Result(
        grade.outcome, counts, grade.reason, [{**attempt, **own}], [*stored.values()], work.cost_usd
    )


def dealt(names: Sequence[str]) -> dict[str, Split]:
    """Shuffle by hash, the same on every machine, and deal out: half to search, a quarter each."""
    shuffled = sorted(names, key=digest)
    return {name: _SPLITS[index % len(_SPLITS)] for index, name in enumerate(shuffled)}
