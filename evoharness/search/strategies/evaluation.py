"""Searches nothing: runs given policies on every task, all on the same seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evoharness.errors import UsageError
from evoharness.runs.history import Order
from evoharness.runs.rows import PolicyEntry, TaskEntry
from evoharness.runs.suite import Genome
from evoharness.search.genome.genes import InvalidGenome
from evoharness.search.genome.space import Space, genome_id
from evoharness.search.policy import Harnesses
from evoharness.search.step import Candidate, Step, derive_seed

DONE = "every trial was made"


@dataclass(frozen=True)
class Evaluation:
    entries: list[PolicyEntry]
    genomes: dict[str, Genome]
    repeats: int

    @staticmethod
    def of(
        policies: Mapping[str, Harnesses], repeats: int, space: Space, tasks: Sequence[TaskEntry]
    ) -> "Evaluation":
        entries, genomes = [], {}
        for name, policy in policies.items():
            members = completed_members(name, policy, space)
            for task in tasks:
                genome = members[policy.choose(task["features"])]
                genomes[made := genome_id(genome)] = genome
                entries.append(PolicyEntry(policy=name, task_id=task["id"], genome_id=made))
        return Evaluation(entries, genomes, repeats)

    @property
    def trials(self) -> int:
        """Two policies that give a task the same genome share its trials."""
        return self.repeats * len(
            {(entry["genome_id"], entry["task_id"]) for entry in self.entries}
        )

    def step(self, step: Step) -> None:
        for genome in self.genomes.values():
            step.enrol(Candidate(genome, "given", trigger="it was named for evaluation"))
        held_out = set(step.history.task_ids("held_out"))
        by_task = sorted(self.entries, key=lambda entry: entry["task_id"])
        missing = step.missing([
            Order(
                entry["genome_id"],
                entry["task_id"],
                derive_seed(step.run_seed, "evaluate", entry["task_id"], repeat),
                "held_out" if entry["task_id"] in held_out else "evaluate",
            )
            for repeat in range(self.repeats)
            for entry in by_task
        ])  # fmt: skip
        step.orders += missing[: min(max(step.batch, len(missing) // 20), step.room)]
        step.finished = "" if missing else DONE

    def close(self, step: Step) -> None:
        """There is nothing to conclude."""


def completed_members(name: str, policy: Harnesses, space: Space) -> dict[str, Genome]:
    try:
        return {member: space.completed(genes) for member, genes in policy.genomes.items()}
    except InvalidGenome as error:
        raise UsageError(f"{name} does not fit this experiment and agent: {error}") from None
