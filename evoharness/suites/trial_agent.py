"""The configured agent, as a user's own suite gets it: each job is counted in its trial."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace

from evoharness.agents.backends.job import Agent, Job, Work
from evoharness.errors import UsageError
from evoharness.runs.rows import UNSCORED
from evoharness.runs.suite import Genome, Result, Task, text_id
from evoharness.search.genome.space import genome_id

_trial: ContextVar[tuple[str, list[Work]]] = ContextVar("trial")
"""Its key, and its jobs so far."""


@dataclass(frozen=True)
class TrialAgent:
    agent: Agent

    @property
    def uses_tools(self) -> bool:
        return self.agent.uses_tools

    def work(self, job: Job) -> Work:
        if not (trial := _trial.get(None)):
            raise UsageError("The agent works only inside the suite's `run`, and on its thread.")
        key, works = trial
        works.append(self.agent.work(replace(job, key=f"{key}/{len(works)}/{job.key}")))
        return works[-1]

    def run(self, trial: Callable[[], Result], genome: Genome, task: Task, seed: int) -> Result:
        """Whatever the suite made of it, a trial that met an outage is not scored."""
        works = list[Work]()
        token = _trial.set((f"{genome_id(genome)}/{task.id}/{seed}", works))
        try:
            result = trial()
        except Exception:
            if not any(work.outcome in UNSCORED for work in works):
                raise
            result = Result("failed")
        finally:
            _trial.reset(token)
        return _with_works(result, works) if isinstance(result, Result) else result


def _with_works(result: Result, works: list[Work]) -> Result:
    attempts, texts = [], [*result.texts]
    for work in works:
        stored = {
            name: text for name in ("transcript", "activation") if (text := getattr(work, name))
        }
        facts = {"outcome": work.outcome, "reason": work.detail, "cost_usd": work.cost_usd}
        attempts.append(facts | {name: text_id(text) for name, text in stored.items()})
        texts += stored.values()
    if len(result.attempts) == len(works):
        attempts = [{**ours, **own} for ours, own in zip(attempts, result.attempts, strict=True)]
    else:
        attempts = [*map(dict, result.attempts), *attempts]
    cost_usd = max(result.cost_usd, sum(work.cost_usd for work in works))
    whole = replace(result, attempts=attempts, texts=texts, cost_usd=cost_usd)
    for work in works:
        if work.outcome == "provider_error" or work.outcome == "inactive":
            return replace(whole, outcome=work.outcome, metrics={}, detail=work.detail)
    return whole
