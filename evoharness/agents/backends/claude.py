"""Claude, or any server of the Messages API, as an `Agent`."""

from evoharness.agents.backends.client import Client
from evoharness.agents.backends.conversation import Conversation, opening_request
from evoharness.agents.backends.errors import FatalError
from evoharness.agents.backends.job import Job, Work
from evoharness.agents.backends.prices import Price
from evoharness.errors import UsageError

_PROBE = Job("Be brief.", "Reply with the word: ready", {"word": "The word."}, "", "preflight")
# Assumptions, not measurements: a short job with little thought, and a long one with tools.
_LIGHT_JOB = {"input_tokens": 4_000, "output_tokens": 3_000}
_HEAVY_JOB = {"input_tokens": 30_000, "output_tokens": 25_000}


class ClaudeAgent(Client):
    uses_tools = True

    def work(self, job: Job) -> Work:
        return Conversation(job, self).run()

    def preflight(self) -> None:
        """Check the price, the key and each model, with one tiny request. Raises `UsageError`."""
        for model in self.settings.choices:
            Price.of(model, self.settings.prices)
        if self.settings.replay:
            return
        client = Client(self.settings, self.account, "preflight")
        request = opening_request(_PROBE, self.settings)
        messages = [{"role": "user", "content": [{"type": "text", "text": _PROBE.task}]}]
        try:
            for model in self.settings.choices:
                client.probe({**request, "model": model, "max_tokens": 16, "messages": messages})
        except FatalError as error:
            raise UsageError(str(error)) from None

    def estimate(self, trials: int | None, jobs_per_trial: int) -> str:
        """One sentence on what the run may cost."""
        if self.settings.replay:
            return f"Replaying {self.settings.replay}: nothing is sent and nothing is spent."
        prices = [Price.of(model, self.settings.prices) for model in self.settings.choices]
        low = jobs_per_trial * min(price.cost_usd(_LIGHT_JOB) for price in prices)
        high = jobs_per_trial * max(price.cost_usd(_HEAVY_JOB) for price in prices)
        text = f"Rough estimate for {self.settings.model}: ${low:.2f} to ${high:.2f} a trial"
        if trials:
            text += f", ${low * trials:.2f} to ${high * trials:.2f} for {trials} trials"
        limit = self.account.limit_usd
        if limit is None:
            return f"{text}. Spending has NO limit."
        if low:
            text += f"; the limit buys {int(limit / high)} to {int(limit / low)} trials"
        return f"{text}. Spending stops at ${limit:g}."
