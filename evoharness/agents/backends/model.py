"""A model of any provider as an `Agent`."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import product

from genai_prices import Usage

from evoharness.agents.backends.client import Client
from evoharness.agents.backends.conversation import Conversation, opening_request
from evoharness.agents.backends.errors import FatalError
from evoharness.agents.backends.harness.folder import Folder
from evoharness.agents.backends.harness.hooks import Hooks
from evoharness.agents.backends.harness.sandbox import Sandbox
from evoharness.agents.backends.job import Job, Work
from evoharness.agents.backends.messages import Prompt
from evoharness.errors import UsageError
from evoharness.runs.limits import Budget

_PROBE = Job("Be brief.", "Reply with the word: ready", {"word": "The word."})
# Assumptions, not measurements: a short job with little thought, and a long one with tools.
_LIGHT_JOB = Usage(input_tokens=4_000, output_tokens=3_000)
_HEAVY_JOB = Usage(input_tokens=30_000, output_tokens=25_000)
_UNTRIED_FACTOR = 4
"""Until a trial has shown its cost, it is allowed this many times the heavy assumption."""


@dataclass(frozen=True)
class ModelAgent(Client):
    sandbox: Sandbox = field(default_factory=Sandbox)
    uses_tools = True

    def work(self, job: Job) -> Work:
        folder = Folder(job, self, self.sandbox)
        work = Conversation(folder.applied(), self, Hooks(job, self.sandbox)).run()
        return work.with_parts(folder.delegated, "a sub-agent")

    @property
    def is_free(self) -> bool:
        """Whether no limit on money could end a run."""
        return not self._trial_usd(1)[1]

    def preflight(self, efforts: Collection[str] = ()) -> None:
        """Check prices, the key, and each model at each effort, cheaply. Raises `UsageError`."""
        for model in self.settings.choices:
            self.backend.price(model)
        if self.settings.replay:
            return
        client = Client(self.settings, self.account, "preflight")
        turns = [Prompt(texts=(_PROBE.task,))]
        try:
            for model, effort in product(
                self.settings.choices, list[str | None](efforts) or [None]
            ):
                request = opening_request(
                    replace(_PROBE, model=model, effort=effort), self.settings
                )
                client.probe(replace(request, max_tokens=16, turns=turns))
        except FatalError as error:
            raise UsageError(str(error)) from None

    def estimate(self, trials: int | None, jobs_per_trial: int) -> str:
        """One sentence on what the run may cost."""
        if self.settings.replay:
            return f"Replaying {self.settings.replay}: nothing is sent and nothing is spent."
        low, high = self._trial_usd(jobs_per_trial)
        text = f"Rough estimate for {self.settings.model}: ${low:.2f} to ${high:.2f} a trial"
        if trials:
            text += f", ${low * trials:.2f} to ${high * trials:.2f} for {trials} trials"
        limit = self.account.limit_usd
        if limit is None:
            return f"{text}. Spending has NO limit."
        if low:
            text += f"; the limit buys {int(limit / high)} to {int(limit / low)} trials"
        return f"{text}. Spending stops at ${limit:g}."

    def budget(self, jobs_per_trial: int) -> Budget | None:
        account, limit_usd = self.account, self.account.limit_usd
        if limit_usd is None:
            return None

        def left_usd(journaled_usd: float) -> float:
            return limit_usd - max(account.spent().usd, journaled_usd) - account.floor_usd()

        return Budget(left_usd, _UNTRIED_FACTOR * self._trial_usd(jobs_per_trial)[1])

    def _trial_usd(self, jobs: int) -> tuple[float, float]:
        prices = [self.backend.price(model) for model in self.settings.choices]
        low = min(price.cost_usd(_LIGHT_JOB) for price in prices)
        return jobs * low, jobs * max(price.cost_usd(_HEAVY_JOB) for price in prices)
